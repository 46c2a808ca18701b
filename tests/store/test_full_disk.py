"""An erasure on SQLite, where the disk has no room to rewrite the file."""

import shutil
from contextlib import closing

import pytest

from ledger.service.audit import erasure
from ledger.store.db.sqlite import Sqlite
from ops.faults.disk import Disk
from tests.support.site import Site

MEGABYTE = 1024 * 1024


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_an_erasure_with_no_room_to_rewrite_leaves_the_room_that_there_was(
    tmp_path, monkeypatch, is_foreseen
):
    if not is_foreseen:  # As when another program takes the room during the rewrite.
        monkeypatch.setattr(Sqlite, "_has_room_to_rewrite", lambda *_: True, raising=False)
    with closing(Disk(tmp_path / "disk", megabytes=32)) as disk:
        if not disk.is_mounted:
            pytest.skip("needs the right to mount a small disk")
        with Site(disk.folder / "home", None) as site:
            api, filler = site.tenant(), disk.folder / "filler"
            api.believe("user:ines", "p", "quenzifar")
            items = [
                {"subject": f"s{n}", "predicate": "p", "value": "x" * 4000} for n in range(400)
            ]
            api.post("/v1/assertions/batch", {"items": items})
            assert site.ledger.database.scrub()
            filler.write_bytes(bytes(shutil.disk_usage(disk.folder).free - MEGABYTE))

            assert api.post("/v1/erasures", {"user_id": "ines"})["scrub_pending"]

            assert shutil.disk_usage(disk.folder).free > 0.9 * MEGABYTE
            assert api.values("user:ines") == []
            api.believe("user:odo", "p", "still written")
            filler.unlink()
            assert erasure.scrub(site.ledger)
            assert b"quenzifar" not in (disk.folder / "home" / "ledger.db").read_bytes()

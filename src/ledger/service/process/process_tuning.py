"""Tuning for a process that is the ledger's alone. An embedded ledger leaves its host as it is."""

import gc


def collect_less_often() -> None:
    """A batch makes many short-lived objects and few cycles. By default, a tenth of its time
    would go to looking through them, and through everything that was imported.
    """
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)

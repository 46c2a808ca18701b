from ledger.service.operations.jobs import jobs_of


def test_only_a_server_signs_for_a_shared_database(api):
    server, application, assistant = (
        {job.name for job in jobs_of(api.ledger, host)}
        for host in ("server", "application", "assistant")
    )
    assert "checkpoints" in server
    if api.ledger.settings.database_url is None:
        assert server == application and assistant == server - {"webhooks"}
    else:
        assert (application, assistant) == (server - {"checkpoints", "webhooks"}, set())

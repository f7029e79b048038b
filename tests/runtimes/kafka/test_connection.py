import asyncio

import pytest

from chunkmill.model.errors import PassingFault, SettingsError
from chunkmill.runtimes.kafka.connection import Connection
from chunkmill.runtimes.kafka.faults import attempt
from chunkmill.settings import Settings, load_settings


def test_a_broker_is_a_host_and_perhaps_a_port():
    connection = Connection.of(Settings(broker="127.0.0.1:1, localhost,[::1]:2"))
    assert connection.addresses == ["127.0.0.1:1", "localhost:9092", "[::1]:2"]


@pytest.mark.parametrize("broker", ["kafka://localhost:1", "me:hunter2@localhost", "localhost:port", ","])
def test_anything_else_is_refused_without_being_quoted(broker):
    with pytest.raises(SettingsError, match="HOST:PORT") as refused:
        Connection.of(Settings(broker=broker))
    assert "localhost" not in str(refused.value)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ('sasl = "PLAIN"\npassword = "hunter2"', "needs `username` and `password`"),
        ('username = "me"\npassword = "hunter2"', "need `sasl`"),
        ('sasl = "OAUTHBEARER"', "either `token_file` or `token_provider`"),
        ('token_provider = "a:b"', "a token needs `sasl`"),
        ('sasl = "OAUTHBEARER"\ntoken_provider = "no_such_module:token"', "kafka.token_provider: No module"),
        ('sasl = "OAUTHBEARER"\ntoken_file = "gone"', "gone: no such file"),
        ('tls = false\nca_file = "ca.pem"', "`tls` is false"),
        ('ca_file = "gone.pem"', "kafka.ca_file: .*gone.pem: No such file"),
        ('certificate_file = "gone.pem"', "kafka.certificate_file: .*gone.pem: No such file"),
        ('key_password = "hunter2"', "needs its `certificate_file`"),
        ("replication_factor = 2\nmin_insync_replicas = 3", "above `replication_factor`"),
    ],
)
def test_a_mistake_in_the_kafka_table_is_named_and_shows_no_secret(tmp_path, table, reason):
    (path := tmp_path / "chunkmill.toml").write_text(f'broker = "127.0.0.1:1"\n[kafka]\n{table}\n')
    with pytest.raises(SettingsError, match=reason) as refused:
        Connection.of(load_settings(path))
    assert "hunter2" not in str(refused.value)


async def test_a_cancellation_from_inside_the_client_is_a_fault_and_ours_is_not():
    async def wait_on(future):
        async with attempt("wait", None):
            await future

    theirs, ours = asyncio.Future(), asyncio.Future()
    abandoned, stopped = asyncio.create_task(wait_on(theirs)), asyncio.create_task(wait_on(ours))
    await asyncio.sleep(0)
    theirs.cancel()
    stopped.cancel()
    results = await asyncio.gather(abandoned, stopped, return_exceptions=True)
    assert [type(result) for result in results] == [PassingFault, asyncio.CancelledError]

"""Real Kafka brokers for tests."""

import runpy
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.services import free_port, unavailable

# The folder is called docker, as is a package that testcontainers imports, so the script is loaded by path.
_SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "docker" / "kafka" / "local_kafka.py"))
IMAGE = "apache/kafka:4.1.1"

free_ports = _SCRIPT["free_ports"]


@contextmanager
def from_jars(folder, nodes=1, properties=None):
    with ExitStack() as stack:
        try:
            cluster = stack.enter_context(_SCRIPT["Cluster"](folder, free_ports(nodes), properties))
        except _SCRIPT["KafkaUnavailable"] as reason:
            unavailable(f"no Kafka broker: {reason}")
        yield cluster


def docker_runs():
    try:
        import docker

        return docker.from_env(timeout=5).ping()
    except Exception:
        return False


@contextmanager
def from_docker():
    """testcontainers' own Kafka class takes only Confluent's images, and lacks the transaction settings."""
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    port = free_port()
    properties = _SCRIPT["DEFAULTS"] | {
        "node.id": "0",
        "listeners": f"PLAINTEXT://:{port},CONTROLLER://:9093",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "controller.quorum.voters": "0@localhost:9093",
        "offsets.topic.replication.factor": "1",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
    }
    container = DockerContainer(IMAGE).with_bind_ports(port, ("127.0.0.1", port))
    for name, value in properties.items():
        container.with_env(f"KAFKA_{name.upper().replace('.', '_')}", value)
    with container.waiting_for(LogMessageWaitStrategy("Kafka Server started")):
        yield f"127.0.0.1:{port}"

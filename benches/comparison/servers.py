"""Servers that last for one case, and that only this machine can reach."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition


def program(name: str) -> str:
    """Debian keeps the servers off a user's path."""
    folders = [*os.get_exec_path(), "/usr/sbin", *Path("/usr/lib/postgresql").glob("*/bin")]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or sys.exit(f"{name} is not installed")


def cpu_seconds(pid: int) -> float:
    """Those of a process, and of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Postgres:
    url: str
    pid: int

    def sql(self, *commands: str) -> None:
        options = ["-Xq", "--set=ON_ERROR_STOP=1", *(f"--command={it}" for it in commands)]
        subprocess.run([program("psql"), *options, self.url], check=True, stdout=subprocess.DEVNULL)

    def value(self, query: str) -> str:
        return subprocess.check_output([program("psql"), "-XAtc", query, self.url], text=True)

    def cpu_seconds(self) -> float:
        while True:
            children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
            # A child that ends meanwhile counts as the server's own on the next try.
            with suppress(FileNotFoundError, ProcessLookupError):
                return sum(cpu_seconds(pid) for pid in [self.pid, *map(int, children)])


@contextmanager
def postgres() -> Iterator[Postgres]:
    """It asks for no password, so it listens only on a socket in a private folder."""
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name: str, *arguments: str) -> None:
            command = [program(name), "--pgdata=data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        run("initdb", "--username=bench", "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8")
        run("pg_ctl", "start", "--log=log", f"--options=-h '' -p 5432 -k {folder}")
        try:
            pid = int(Path(folder, "data/postmaster.pid").read_text().split()[0])
            yield Postgres(f"postgres:///postgres?host={folder}&port=5432&user=bench", pid)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@dataclass(frozen=True)
class Nats:
    port: int

    def request(self, subject: str, body: str = "") -> dict[str, Any]:
        with socket.create_connection(("127.0.0.1", self.port), timeout=60) as connection:
            hello = 'CONNECT {"verbose":false}\r\nSUB answer 1\r\n'
            connection.sendall(f"{hello}PUB {subject} answer {len(body)}\r\n{body}\r\n".encode())
            lines = connection.makefile("rb")
            next(line for line in lines if line.startswith(b"MSG "))
            answer: dict[str, Any] = json.loads(next(lines))
        if "error" in answer:
            sys.exit(f"{subject}: {answer['error']}")
        return answer


@contextmanager
def nats(parent: Path) -> Iterator[Nats]:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        command = [program("nats-server"), "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", folder]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                ready = (it for it in server.stderr if "client connections on 127.0.0.1:" in it)
                yield Nats(int(next(ready).rpartition(":")[2]))
            finally:
                server.kill()


@dataclass(frozen=True)
class Kafka:
    producer: Producer
    host: str

    @property
    def url(self) -> str:
        return f"kafka://{self.host}"

    def produce(self, topic: str, messages: Iterable[tuple[str, bytes]]) -> None:
        for key, value in messages:
            self.producer.produce(topic, value, key)
        self.producer.flush()

    def count(self, topic: str) -> int:
        """How many messages the topic has ever had."""
        consumer = Consumer({"bootstrap.servers": self.host, "group.id": "count"})
        partitions = self.producer.list_topics(topic).topics[topic].partitions
        ends = [consumer.get_watermark_offsets(TopicPartition(topic, it))[1] for it in partitions]
        consumer.close()
        return sum(ends)


@contextmanager
def kafka() -> Iterator[Kafka]:
    """librdkafka's mock broker, which keeps its topics in memory and lives in this process."""
    settings = {"compression.type": "lz4", "queue.buffering.max.messages": 0, "log_level": 0}
    producer = Producer({"test.mock.num.brokers": 1, "linger.ms": 100, **settings})
    (broker,) = producer.list_topics().brokers.values()
    yield Kafka(producer, f"{broker.host}:{broker.port}")


@dataclass
class Receiver:
    url: str = ""
    events: int = 0


@contextmanager
def http() -> Iterator[Receiver]:
    """Counts the CloudEvents that are posted to it."""
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            receiver.events += body.count(b'"specversion"')
            self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}/events"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield receiver
        finally:
            server.shutdown()

"""Gives a mock broker the TLS and SASL that it lacks. It prints its port, and ends with its input.

Usage: front.py BROKER_PORT USER PASSWORD [CERTIFICATE KEY]
"""

import base64
import hashlib
import hmac
import os
import socket
import ssl
import struct
import sys
import threading

METADATA, HANDSHAKE, VERSIONS, AUTHENTICATE = 3, 17, 18, 36
broker_port, user, password, *tls = sys.argv[1:]
listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]


def sized(data):
    return struct.pack(">i", len(data)) + data


def receive(stream):
    return stream.read(struct.unpack(">i", stream.read(4))[0])


def plain():
    """Like `scram`, it is sent each message and yields the answer, which is None for a refusal."""
    message = yield
    yield (b"" if message == f"\0{user}\0{password}".encode() else None), True


def scram(digest):
    """RFC 5802."""
    first = (yield).decode().split(",", 2)[2]
    name, nonce = (part[2:] for part in first.split(","))
    salt = os.urandom(16)
    challenge = f"r={nonce}server,s={base64.b64encode(salt).decode()},i=4096"
    last, proof = (yield challenge.encode(), False).decode().rsplit(",p=", 1)
    salted = hashlib.pbkdf2_hmac(digest, password.encode(), salt, 4096)
    said = f"{first},{challenge},{last}".encode()
    key = hmac.digest(salted, b"Client Key", digest)
    signature = hmac.digest(hashlib.new(digest, key).digest(), said, digest)
    is_right = base64.b64decode(proof) == bytes(a ^ b for a, b in zip(key, signature))
    own = hmac.digest(hmac.digest(salted, b"Server Key", digest), said, digest)
    yield (b"v=" + base64.b64encode(own) if is_right and name == user else None), True


def with_sasl(answer):
    """Adds the two requests of SASL to an answer of version 0 to 2."""
    count = struct.unpack(">i", answer[6:10])[0]
    added = struct.pack(">i6h", count + 2, HANDSHAKE, 0, 1, AUTHENTICATE, 0, 0)
    return answer[:6] + added + answer[10:]


def serve(client):
    if tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*tls)
        client = context.wrap_socket(client, server_side=True)
    broker = socket.create_connection(("127.0.0.1", int(broker_port)))
    requests, answers, is_known = client.makefile("rb"), broker.makefile("rb"), False
    while True:
        request = receive(requests)
        api, _, number, name_length = struct.unpack(">hh4sh", request[:10])
        body = request[10 + name_length :]
        if api == HANDSHAKE:
            mechanism = body[2:].decode()
            print(mechanism, file=sys.stderr, flush=True)
            login = plain() if mechanism == "PLAIN" else scram("sha" + mechanism[-3:])
            next(login)
            answer = number + struct.pack(">hi", 0, 1) + body
        elif api == AUTHENTICATE:
            reply, is_last = login.send(body[4:])
            is_known = is_last and reply is not None
            code, text = (58, b"Authentication failed") if reply is None else (0, b"")
            answer = number + struct.pack(">hh", code, len(text)) + text + sized(reply or b"")
        elif is_known or api == VERSIONS:
            broker.sendall(sized(request))
            answer = receive(answers)
            if api == VERSIONS and answer[4:6] == b"\0\0":
                answer = with_sasl(answer)
            elif api == METADATA:
                real, own = (b"127.0.0.1" + struct.pack(">i", int(it)) for it in (broker_port, port))
                answer = answer.replace(real, own)
        else:
            return
        client.sendall(sized(answer))


def serve_until_it_leaves(client):
    with client:
        try:
            serve(client)
        except (OSError, struct.error):
            pass


def accept():
    while True:
        threading.Thread(target=serve_until_it_leaves, args=listener.accept()[:1], daemon=True).start()


threading.Thread(target=accept, daemon=True).start()
print(port, flush=True)
sys.stdin.read()

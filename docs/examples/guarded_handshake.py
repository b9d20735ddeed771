"""A server that does an X25519 handshake only for a client that has solved a puzzle.

Run this file to see both sides on loopback. Each message has a connection of its own, so the
server keeps nothing between the two:

    client → server   its public key                 server → client   a challenge
    client → server   its public key ‖ a solution    server → client   a salt ‖ a confirmation

Give it the URL of a Redis server to record the solutions there. With none, they are kept in memory.

The handshake stands for the work to protect. It is an illustration, and no protocol to deploy.
"""

import asyncio
import hmac
import os
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from ipaddress import IPv6Address

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from itbref import puzzles

HOST = "127.0.0.1"
KEY_SIZE = SALT_SIZE = 32
MAX_MESSAGE = 4096
PATIENCE = 5  # seconds for a peer to send its message
LIFETIME = 30  # seconds for a client to solve a challenge
ATTEMPTS = 3  # A forged challenge wastes a client's time, so it solves only a few.


def derive(ours: X25519PrivateKey, theirs: bytes, salt: bytes) -> tuple[bytes, bytes]:
    """Return the session key, and a confirmation that shows it to be shared."""
    shared = ours.exchange(X25519PublicKey.from_public_bytes(theirs))
    output = HKDF(SHA256(), 2 * KEY_SIZE, salt, b"guarded handshake").derive(shared)
    return output[:KEY_SIZE], output[KEY_SIZE:]


async def receive(reader: asyncio.StreamReader) -> bytes:
    """Read all that the peer sends, up to a limit."""
    try:
        await asyncio.wait_for(reader.readexactly(MAX_MESSAGE + 1), PATIENCE)
    except asyncio.IncompleteReadError as end:
        return end.partial
    raise ConnectionError("the message is too long")


class Server:
    """Its public key names the service, so work that was done for another server is worthless."""

    def __init__(self, difficulty: int = 18, redis_url: str | None = None) -> None:
        self._private_key = X25519PrivateKey.generate()
        self.public_key = self._private_key.public_key().public_bytes_raw()
        # A MemoryStore is safe here because the master, too, ends with this process.
        self._master = puzzles.generate_master()
        store = puzzles.AsyncRedisStore(redis_url) if redis_url else puzzles.MemoryStore()
        self.gate = puzzles.Gate(
            self.public_key, self._master, store, min_difficulty=difficulty, lifetime=LIFETIME
        )
        self.refusals: Counter[str] = Counter()
        self.session_keys: list[bytes] = []

    async def rotate(
        self, new: bytes, wait: Callable[[float], Awaitable[object]] = asyncio.sleep
    ) -> None:
        """Move to a new master while serving."""
        old, self._master = self._master, new
        self.gate.set_masters([old, new])  # A fleet waits here until all its gates have this.
        self.gate.set_masters([new, old])
        await wait(LIFETIME)  # Then the last challenge of the old master has expired.
        self.gate.set_masters([new])

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answer one connection."""
        with closing(writer), suppress(OSError):  # TimeoutError is one too.
            message = await receive(reader)
            writer.write(await self.answer(writer.get_extra_info("peername")[0], message))
            await writer.drain()

    async def answer(self, address: str, message: bytes) -> bytes:
        """Return a challenge, the end of a handshake, or nothing."""
        public_key, solution = message[:KEY_SIZE], message[KEY_SIZE:]
        # With no port, which changes. With the key, so that a stolen solution helps no thief.
        client = IPv6Address(f"::ffff:{address}").packed + public_key
        if not solution:
            return self.gate.issue(client)
        try:
            await self.gate.verify_async(solution, client)
        except puzzles.PuzzleError as error:
            self.refusals[error.reason] += 1  # The peer is told nothing.
            return b""
        return self.handshake(public_key)

    def handshake(self, public_key: bytes) -> bytes:
        """Do the costly part."""
        salt = os.urandom(SALT_SIZE)
        try:
            session_key, confirmation = derive(self._private_key, public_key, salt)
        except ValueError:  # a key of low order
            return b""
        self.session_keys.append(session_key)
        return salt + confirmation


async def ask(port: int, message: bytes) -> bytes:
    """Send one message to the server, and return its answer."""
    reader, writer = await asyncio.open_connection(HOST, port)
    with closing(writer):
        writer.write(message)
        writer.write_eof()
        return await receive(reader)


async def connect(port: int, server_key: bytes) -> bytes:
    """Return a session key that is shared with the server whose public key the client knows."""
    private_key = X25519PrivateKey.generate()
    public_key = private_key.public_key().public_bytes_raw()
    for _ in range(ATTEMPTS):
        challenge = await ask(port, public_key)
        try:
            solution = await asyncio.to_thread(puzzles.solve, challenge, service=server_key)
        except puzzles.PuzzleError:
            continue
        if answer := await ask(port, public_key + solution):
            session_key, confirmation = derive(private_key, server_key, answer[:SALT_SIZE])
            if hmac.compare_digest(confirmation, answer[SALT_SIZE:]):
                return session_key
    raise ConnectionError(f"no handshake after {ATTEMPTS} puzzles")


async def main(redis_url: str | None = None) -> None:
    """Send the server one forgery and one honest client."""
    server = Server(redis_url=redis_url)
    async with await asyncio.start_server(server.serve, HOST, 0) as listener:
        port = listener.sockets[0].getsockname()[1]
        forger = os.urandom(KEY_SIZE)
        await ask(port, forger + (await ask(port, forger))[:16] + os.urandom(16))
        session_key = await connect(port, server.public_key)
    print(f"refused: {dict(server.refusals)}; handshakes: {len(server.session_keys)}")
    print(f"both sides have the same key: {server.session_keys == [session_key]}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else None))

"""A port that is a function in this process."""

from itbref._harness.port import Port
from itbref._vectors.answers import answer


class FakePort(Port):
    def __init__(self, reply=answer, timeout=30):
        super().__init__([], timeout)
        self._reply = reply

    def _running(self):
        return None

    def _exchange(self, child, question, timeout):
        return self._reply(question)

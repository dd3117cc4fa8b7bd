"""oteltest's OTLP/HTTP receiver, on a free loopback port."""

import logging
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import HTTPServer
from unittest import mock

from oteltest import sink


@dataclass
class Receiver:
    url: str = ""
    spans: list = field(default_factory=list)

    def handle_trace(self, request, headers):
        for resource in request.resource_spans:
            self.spans += [span for scope in resource.scope_spans for span in scope.spans]

    def named(self, start):
        """The attributes of each span whose name starts so."""
        return [
            {item.key: getattr(item.value, item.value.WhichOneof("value")) for item in span.attributes}
            for span in self.spans
            if span.name.startswith(start)
        ]


@contextmanager
def receiving():
    receiver = Receiver()
    server = sink.HttpSink(receiver, logging.getLogger(__name__), port=0)
    # Left to itself it listens on every interface.
    with mock.patch.object(sink, "HTTPServer", lambda _, handler: HTTPServer(("127.0.0.1", 0), handler)):
        server.start()
        while server.httpd is None:
            time.sleep(0.01)
    receiver.url = f"http://127.0.0.1:{server.httpd.server_port}"
    try:
        yield receiver
    finally:
        server.stop()

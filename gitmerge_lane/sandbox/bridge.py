"""Runs inside the sandbox as `bridge PORT SOCKET COMMAND...`: serves the broker's socket on loopback, then the command.

It is passed to Python as text, so it imports only the standard library.
"""

import os
import signal
import socket
import sys
import threading


def copy(source: socket.socket, sink: socket.socket) -> None:
    try:
        while chunk := source.recv(1 << 16):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        return


def relay(client: socket.socket, path: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as broker:
        if broker.connect_ex(path) == 0:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=copy, args=(client, broker), daemon=True).start()
            copy(broker, client)


def main(port: str, path: str, *command: str) -> None:
    listener = socket.create_server(("127.0.0.1", int(port)), backlog=128)
    if os.fork() == 0:
        os.closerange(0, 3)
        while True:
            threading.Thread(target=relay, args=(listener.accept()[0], path), daemon=True).start()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])

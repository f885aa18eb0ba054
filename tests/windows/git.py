"""Runs inside Wine as `git.exe`, and has the host's git do the work. See `conftest.py`.

Wine can start a host program, but cannot wait for it or pipe to it. This starts for every call of
git, so it imports little.
"""

import _socket
import _thread
import os
import sys


def send_input(connection):
    try:
        while data := os.read(0, 65536):
            connection.sendall(data)
        connection.shutdown(_socket.SHUT_WR)
    except OSError:
        pass


def receive(connection, size):
    data = b""
    while len(data) < size:
        data += connection.recv(size - len(data)) or sys.exit("the host's git has gone")
    return data


def main():
    import msvcrt

    for descriptor in range(3):
        msvcrt.setmode(descriptor, os.O_BINARY)
    port, secret = os.environ["HOST_GIT"].split()
    connection = _socket.socket()
    connection.connect(("127.0.0.1", int(port)))
    variables = {k: v for k, v in os.environ.items() if k.startswith(("GIT_", "HANDOVER_"))}
    connection.sendall(f"{(secret, os.getcwd(), sys.argv[1:], variables)!a}\n".encode())
    _thread.start_new_thread(send_input, (connection,))
    while True:
        stream, number = receive(connection, 1)[0], int.from_bytes(receive(connection, 4))
        if not stream:
            os._exit(number)
        os.write(stream, receive(connection, number))


if __name__ == "__main__":
    main()

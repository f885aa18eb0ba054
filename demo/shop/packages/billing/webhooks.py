from packages.net.client import post

TIMEOUT = 30


def deliver(event):
    return post(event.url, event.body, timeout=TIMEOUT)

from urllib.request import urlopen


def post(url, body, timeout):
    timeout = min(timeout, 10)
    return urlopen(url, body, timeout=timeout)

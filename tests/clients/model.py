"""A scripted model that speaks each vendor's API, and runs one command against itself.

This file is the first process of a new network namespace, in which loopback is all there is.
It reads a job as JSON on stdin and prints the outcome as JSON.

A reply is `{"text": ...}`, `{"json": ...}` or `{"tool": NAME, "arguments": ...}`. With
`"find": PATTERN`, the word FOUND in it is replaced by what that matches in the request.
"""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8765
URL = f"http://127.0.0.1:{PORT}"
TIMEOUT = 240
SUMMARY = "<state_snapshot>A summary.</state_snapshot>"

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def fresh_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def text_of(reply):
    return reply["text"] if "text" in reply else json.dumps(reply["json"])


def anthropic(reply):
    if "text" in reply:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply["text"]}
    else:
        if "tool" in reply:
            name, arguments = reply["tool"], reply["arguments"]
        else:
            name, arguments = "StructuredOutput", reply["json"]
        block = {"type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": fresh_id("msg"), "type": "message", "role": "assistant", "model": "mock"}
    end = {"stop_reason": "end_turn" if "text" in reply else "tool_use"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(reply):
    call = {"type": "function_call", "call_id": fresh_id("call")}
    if "tool" in reply:
        namespace, _, name = reply["tool"].rpartition(".")
        item = call | {"name": name, "arguments": json.dumps(reply["arguments"])}
        item |= {"namespace": namespace} if namespace else {}
    else:
        content = [{"type": "output_text", "text": text_of(reply)}]
        item = {"type": "message", "role": "assistant", "content": content}
    response = {"id": fresh_id("resp")}
    tokens = reply.get("tokens", 10)
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def google(reply):
    if "tool" in reply:
        part = {"functionCall": {"name": reply["tool"], "args": reply["arguments"]}}
    else:
        part = {"text": text_of(reply)}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    tokens = reply.get("tokens", 10)
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5}
    return [{"candidates": [candidate], "usageMetadata": usage}]


APIS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if path.endswith(":generateContent"):
            # Gemini CLI asks for the summary of a compaction in this way.
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(google({"text": SUMMARY})[0]).encode())
            return
        if api is None:
            self.send_error(404)
            return
        self.server.requests.append(body.decode())
        reply = next(self.server.replies, {"text": "The script has run out."})
        if "find" in reply:
            found = re.search(reply["find"], body.decode())[0]
            reply = json.loads(json.dumps(reply).replace("FOUND", found))
        events = api(reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def bring_up_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def main():
    job = json.load(sys.stdin)
    bring_up_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.requests, server.replies = [], iter(job["replies"])
    threading.Thread(target=server.serve_forever, daemon=True).start()
    result = subprocess.run(
        job["command"],
        env=job["environment"],
        input=job["stdin"],
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
    )
    outcome = {"code": result.returncode, "stdout": result.stdout, "stderr": result.stderr}
    json.dump(outcome | {"requests": server.requests}, sys.stdout)


if __name__ == "__main__":
    main()

"""A client of `reseed serve abcds`, on the standard library alone.

python3 http_client.py [http://127.0.0.1:8080]
"""

import json
import os
import sys
import urllib.error
import urllib.request
from typing import Any


class ReseedError(Exception):
    """The server refused a call. Programs branch on the code."""

    def __init__(self, code: str, error: str) -> None:
        super().__init__(error)
        self.code = code


class Client:
    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # never through $http_proxy

    def call(self, method: str, path: str, **body: Any) -> Any:
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"{self.url}/v1/{path}", data, self.headers, method=method)
        try:
            with self.opener.open(request, timeout=60) as response:
                return json.load(response)
        except urllib.error.HTTPError as failure:
            raise ReseedError(**json.load(failure)) from None


def main(url: str = "http://127.0.0.1:8080") -> None:
    client = Client(url, os.environ.get("RESEED_TOKEN"))

    result = client.call("POST", "predict", model="abcds", prompt="The robot is facing south. The robot turns left.")
    print("one story:", result["answer"])

    session = "sessions/" + client.call("POST", "sessions", model="abcds")["session"]
    try:
        for text in ["The robot is facing north.", "The robot turns right.", "The robot takes off."]:
            try:
                print(text, client.call("POST", f"{session}/observe", text=text)["state"])
            except ReseedError as error:
                if error.code != "outside_language":
                    raise
                print(text, "refused:", error)
        print("if it turned around:", client.call("POST", f"{session}/try", plan=["The robot turns around."])["answer"])
        print("as it is:", client.call("GET", session)["answer"])
    finally:
        client.call("DELETE", session)


if __name__ == "__main__":
    main(*sys.argv[1:])

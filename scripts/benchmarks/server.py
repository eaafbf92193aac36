"""`ralf serve` under load, on Linux: python -m scripts.benchmarks.server [--clients 8] [--requests 400]"""

import argparse
import io
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from PIL import Image

from scripts.benchmarks.network import timed
from scripts.benchmarks.product import EXAMPLES

MALFORMED = (
    '{"photo": ',
    "[" * 50_000,
    '{"photo": "missing"}',
    '{"photo": "PHOTO", "n": -1}',
    '{"photo": "PHOTO", "size": "0x0"}',
    '{"photo": "PHOTO", "brief": [{"label": "text", "box": [0, 0, NaN, 1]}]}',
    '{"photo": "PHOTO", "brief": [{"label": "logo", "image": "../logo.png"}]}',
    '{"photo": "PHOTO", "brief": {"\\ud800": 1}}',
    '{"photo": "PHOTO", "brief": ["banner"]}',
    " " * 1_100_000,
)


def upload(client: httpx.Client, size: tuple[int, int]) -> str:
    file = io.BytesIO()
    Image.open(EXAMPLES / "rocket.jpg").resize(size).save(file, "JPEG")
    return client.post("/api/uploads", content=file.getvalue()).json()["id"]


def brief(words: str) -> list[dict[str, object]]:
    texts = [{"label": "text", "text": words}, {"label": "text", "text": "Up to 40% off this week"}]
    return [*texts, {"label": "text", "text": "Shop now", "underlay": True}]


def request(client: httpx.Client, photos: dict[int, str], number: int) -> tuple[str, float]:
    """What became of it, and how long it took. A good answer has this request's own words and width."""
    (width, photo), start = list(photos.items())[number % len(photos)], time.perf_counter()
    job = json.dumps({"photo": photo, "brief": brief(f"Sale {number}"), "seed": number})
    bad = number % 10 == 9
    body = MALFORMED[number // 10 % len(MALFORMED)].replace("PHOTO", photo) if bad else job
    response = client.post("/api/generate", content=body, headers={"content-type": "application/json"})
    own = response.is_success and response.json()["width"] == width and f'"Sale {number}"' in response.text
    clear = response.is_client_error and bool(response.json()["detail"])
    return (
        f"{response.status_code} {'right' if (clear if bad else own) else 'WRONG'}",
        time.perf_counter() - start,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--requests", type=int, default=400)
    args = parser.parse_args()
    command = [sys.executable, "-m", "ralf_jax.cli.main", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = httpx.Client(base_url=server.stdout.readline().split()[2], timeout=120, trust_env=False)
            for size in ((1200, 800), (4000, 3000)):
                job = {"photo": upload(client, size), "brief": brief("Summer sale")}
                seconds = timed(
                    lambda job=job: client.post("/api/generate", json=job).raise_for_status()
                ).seconds
                print(f"a known {size[0]}x{size[1]} photo: {seconds:.2f} s", flush=True)
            photos = {width: upload(client, (width, 800)) for width in range(600, 1300, 100)}
            results, memory, start = [], [], time.perf_counter()
            with ThreadPoolExecutor(args.clients) as pool:
                for result in pool.map(lambda number: request(client, photos, number), range(args.requests)):
                    status = Path(f"/proc/{server.pid}/status").read_text()
                    memory.append(round(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1e6, 2))
                    results.append(result)
        finally:
            server.terminate()
    print(f"{dict(Counter(outcome for outcome, _ in results))} in {time.perf_counter() - start:.0f} s")
    print(f"median wait {statistics.median(seconds for _, seconds in results):.2f} s")
    print(f"GB after each quarter: {memory[len(memory) // 4 - 1 :: len(memory) // 4]}")


if __name__ == "__main__":
    main()

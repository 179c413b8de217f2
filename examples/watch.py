"""Tells of failed calls as they happen, and adds up each kernel's time.

    roclens record --stream 'python3 examples/watch.py' -- ./app
"""

import collections
import json
import sys

runs, total_ns = collections.Counter(), collections.Counter()
whole = False
for line in sys.stdin:
    event = json.loads(line)
    if event["type"] == "run" and event["simulated"]:
        print("simulated: these times are modelled")
    elif event["type"] == "dispatch":
        runs[event["name"]] += 1
        total_ns[event["name"]] += event["duration_ns"] or 0  # null if it never finished
    elif event["type"] == "call" and event["error"]:
        print(f"{event['name']} failed with {event['error']}", flush=True)
    elif event["type"] == "loss":
        print(f"missing {event['count']}: {event['cause']}", flush=True)
    elif event["type"] == "end":
        whole = True

for name, ns in total_ns.most_common():
    print(f"{ns / 1e6:.3f} ms in {runs[name]} runs of {name!r}")
if not whole:
    sys.exit("the stream was cut short")

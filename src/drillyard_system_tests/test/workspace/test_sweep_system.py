"""`drillyard sweep` on real Ray processes."""

import contextlib
import ipaddress
import json
import signal
import socket
import time

import numpy as np
import psutil
import yaml

import drillyard
from drillyard_system_tests.ray_cluster import loopback_cluster

BRIEF = {"stage": 2, "steps": 100_000, "validation_episodes": 20, "max_steps": 100}


def finished(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/evaluation.json")}


def await_finished(process, folder, count):
    while len(found := finished(folder)) < count:
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    return found


def test_a_cluster_that_loses_a_node_gives_what_single_runs_give(command, tmp_path):
    content = {"skill": "nav", "seeds": [0, 1, 2], "settings": BRIEF, "grid": {"return_steps": [1, 4]}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(content))
    (tmp_path / "mine.py").write_text("from drillyard.nav.rewards import REWARDS\npay = REWARDS['wary']")
    with loopback_cluster() as cluster:
        _, worker = cluster.add_node(), cluster.add_node()
        process = command(
            "sweep", "study.yaml", "--address", cluster.address, "--json", "--set", "reward=mine.py:pay"
        )
        early = await_finished(process, tmp_path / "runs/study", 2)
        cluster.kill_node(worker)
        output, errors = process.communicate()
    assert process.returncode == 0 and "Traceback" not in errors, errors
    assert early.items() < finished(tmp_path / "runs/study").items()
    for row in json.loads(output)["variants"]:
        rates = []
        for seed, run in enumerate(row["runs"]):
            alone = tmp_path / f"alone{row['variant']}-{seed}"
            given = BRIEF | row["settings"] | {"seed": seed, "reward": f"{tmp_path}/mine.py:pay"}
            rates.append(drillyard.train("nav", alone, **given)["success_rate"])
            assert np.array_equal(
                *(drillyard.load_policy(path).layers[1].kernel for path in (alone, tmp_path / run))
            )
        assert len(rates) == 3 and row["success_rate"] == np.mean(rates)


def test_a_local_sweep_stays_on_loopback_and_resumes(command, tmp_path):
    (tmp_path / "study.yaml").write_text("{skill: valve, seeds: [0, 1, 2, 3]}")
    process = command("sweep", "study.yaml", "--workers", 1)
    early = await_finished(process, tmp_path / "runs/study", 1)
    children, listening = psutil.Process(process.pid).children(recursive=True), set()
    for member in [psutil.Process(process.pid), *children]:
        with contextlib.suppress(psutil.NoSuchProcess):
            listening |= {link.laddr.ip for link in member.net_connections() if link.status == "LISTEN"}
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    assert listening and all(
        ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in listening
    ), listening
    assert all(child.status() == "zombie" for child in psutil.wait_procs(children, 10)[1])

    process = command("sweep", "study.yaml")
    assert "runs/study/curves.png" in process.communicate()[0] and process.returncode == 0
    assert (
        early.items() < finished(tmp_path / "runs/study").items()
        and len(finished(tmp_path / "runs/study")) == 4
    )


def test_an_address_where_nothing_listens_fails_at_once(command, tmp_path):
    (tmp_path / "study.yaml").write_text("skill: valve")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        process = command("sweep", "study.yaml", "--address", f"127.0.0.1:{closed.getsockname()[1]}")
        assert "no Ray cluster answers" in process.communicate()[1] and process.returncode == 1

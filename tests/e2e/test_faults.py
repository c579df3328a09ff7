import signal
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil
from dbos import DBOSClient
from pytest import approx

from app.database import Database
from app.state.catalog import Catalog
from tests.e2e.harness import HOUSES, PATIENCE, eventually, is_running, ok, problem
from tests.e2e.tables import endless_training, noisy_line

ROW = {"x0": 0.5, "x1": -1, "x2": 2}


def frozen_in_training(api, process, name):
    """A job of a second or so, and its process, stopped so that it cannot finish too soon."""
    request = endless_training(api) | {"max_epochs": 3000, "validation": {"holdout": 0}}
    api.train_houses("warm-worker")
    idle = set(process.family())
    job = api.submit(name, **request)
    (training,) = eventually(lambda: set(process.family()) - idle)
    eventually(lambda: api.job(job)["progress"]["stage"] not in ("queued", "starting"))
    training.suspend()
    assert api.job(job)["status"] == "running"
    return job, training


def test_everything_survives_kill_9_and_the_running_job_makes_one_version(deployment):
    server = deployment.serve()
    dataset = server.api.upload(noisy_line(100))
    for kind in ("ridge", "lasso"):
        server.api.train("kept", type=kind, target="y", dataset=dataset["id"], promote=True)
    job, _ = frozen_in_training(server.api, server, "interrupted")

    def state(api):
        paths = ["/datasets", f"/datasets/{dataset['id']}/rows", "/models/kept/metrics"]
        predictions = [api.predict(ref, ROW, explain=True) for ref in ("kept", "kept@1")]
        return [ok(api.get(path)) for path in paths] + predictions

    before = state(server.api)
    server.kill()
    api = deployment.serve().api
    assert state(api) == before
    assert api.job(job, wait=PATIENCE)["status"] == "succeeded"
    assert api.versions("interrupted") == [1]


def test_a_dead_worker_is_replaced_and_nothing_outlives_the_server(deployment):
    server = deployment.serve()
    psutil.Process(server.await_log("worker started")["pid"]).kill()
    job = server.api.submit("endless", **endless_training(server.api))
    eventually(lambda: server.api.job(job)["progress"]["stage"] not in ("queued", "starting"))
    family = server.family()
    server.popen.kill()
    eventually(lambda: not any(map(is_running, family)))


def test_dead_fork_servers_are_replaced(deployment):
    server = deployment.serve()
    server.api.train_houses("houses")
    worker = psutil.Process(server.await_log("worker started")["pid"])
    (of_the_worker,) = eventually(lambda: len(worker.children()) == 1 and worker.children())
    fork_servers = [worker.parent(), of_the_worker]
    for process in fork_servers:
        process.kill()
    eventually(lambda: not any(map(is_running, fork_servers)))
    assert server.api.train_houses("houses")["version"] == 2
    family = [*server.family(), worker, *worker.children()]
    assert is_running(worker)
    server.stop()
    assert server.logged("worker stopped")
    eventually(lambda: not any(map(is_running, family)))


def test_a_worker_that_wakes_after_losing_its_job_publishes_nothing(deployment):
    api = deployment.serve("--no-worker").api
    sleeper = deployment.worker()
    job, training = frozen_in_training(api, sleeper, "contested")
    with Database(deployment.config).exclusive():  # So that it is not stopped holding a lock.
        sleeper.popen.send_signal(signal.SIGSTOP)
    training.resume()
    deployment.worker()
    assert api.job(job, wait=PATIENCE)["status"] == "succeeded"
    sleeper.popen.send_signal(signal.SIGCONT)
    sleeper.await_log("job abandoned")
    assert api.versions("contested") == [1]


def test_a_stopping_worker_hands_its_job_back_and_a_killer_job_fails(deployment):
    api = deployment.serve("--no-worker").api
    worker = deployment.worker(job_attempts=2)
    job, training = frozen_in_training(api, worker, "fatal")
    training.kill()
    eventually(lambda: worker.logged("job started")[-1]["attempt"] == 2)
    worker.stop()
    assert api.job(job)["status"] == "queued"

    worker = deployment.worker(job_attempts=2)
    assert worker.await_log("job started")["attempt"] == 2
    worker.kill()
    deployment.worker(job_attempts=2)
    assert api.job(job, wait=PATIENCE)["error"]["code"] == "worker_lost"


def test_a_damaged_file_harms_only_its_own_version(deployment):
    server = deployment.serve()
    for name in ("sound", "sound", "damaged"):
        server.api.train_houses(name)
    before = server.api.predict("damaged", {"size": 600})
    catalog = Catalog(Database(deployment.config))
    deployment.storage.put(catalog.resolve("damaged").file.key, b"junk")
    deployment.storage.discard(catalog.resolve("sound@2").file.key)
    assert server.api.predict("damaged", {"size": 600}) == before

    server.stop()
    api = deployment.serve("--no-worker").api
    problem(api.post("/models/damaged/predict", json={"rows": []}), 500, "damaged_model")
    problem(api.put("/models/sound/aliases/live", json={"version": 2}), 500, "missing_file")
    problem(api.get("/models/sound@2"), 500, "missing_file")
    assert api.value("sound", {"size": 600}) == approx(105.1747, abs=1e-4)
    ok(api.delete("/models/damaged"), 204)


def test_what_is_deleted_while_it_waits_to_be_read_is_not_found(deployment):
    api = deployment.serve(request_processes=1).api
    api.train_houses("houses")
    dataset = api.upload(b"size\n1\n2\n")["id"]
    paths = ["/models/houses", f"/datasets/{dataset}"]
    with ThreadPoolExecutor(16) as callers:
        reads = [callers.submit(api.get, path) for path in [paths[0], f"{paths[1]}/rows"] * 8]
        next(as_completed(reads))
        for path in paths:
            ok(api.delete(path), 204)
    assert {read.result().status_code for read in reads} <= {200, 404}


def test_a_job_whose_ticket_is_lost_still_runs(deployment):
    api = deployment.serve("--no-worker").api
    job = api.submit("houses", type="linear", target="price", rows=HOUSES)
    tickets = DBOSClient(system_database_engine=Database(deployment.config).engine)
    (ticket,) = tickets.list_workflows()
    tickets.delete_workflow(ticket.workflow_id)
    deployment.worker()
    assert api.job(job, wait=PATIENCE)["version"] == 1


def test_an_upload_cut_short_by_kill_9_leaves_no_scratch(deployment):
    server = deployment.serve("--no-worker")
    scratch = deployment.config.data_dir / "scratch"
    with socket.create_connection(("127.0.0.1", server.api.base_url.port)) as connection:
        head = b"POST /datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n"
        connection.sendall(head + b"a,b\n")
        (left,) = eventually(lambda: list(scratch.glob("*/body")))
        server.kill()
    assert left.exists()
    deployment.serve("--no-worker")
    eventually(lambda: not any(scratch.iterdir()))


def test_sigterm_lets_a_request_finish(deployment):
    server = deployment.serve("--no-worker")

    def body():
        yield b"a,b\n1,2\n"
        eventually(lambda: list(deployment.config.data_dir.glob("scratch/*/body")))
        server.popen.terminate()
        eventually(lambda: not any(c.status == "LISTEN" for c in process.net_connections()))
        yield b"3,4\n"

    process = server.family()[0]
    assert server.api.upload(body())["rows"] == 2
    server.popen.wait(PATIENCE)

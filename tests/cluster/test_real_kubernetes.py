"""Against a real API server, Job controller and kubectl, and a stand-in kubelet."""

import os
import re
import signal
import time
from pathlib import Path

import psutil
import pytest

from jobwatch.errors import UserError
from jobwatch.follow.live.follower import Follower
from jobwatch.model.scheduler import Phase
from jobwatch.verdict.status import assess
from support.cluster import (
    JOBWATCH,
    content,
    jobwatch,
    refusal,
    state_when,
    summaries,
    wait_until_gone,
)
from support.crashes import CRASH, LOST_PEER
from support.kubernetes import NODES, moment
from support.services import until
from support.terminal import Terminal


def text(source):
    return re.sub(r"(?m)^20\S+Z ", "", content(source).decode())


def lines(first, last):
    return "".join(f"line {number}\n" for number in range(first, last + 1))


def frames(first, last):
    return "".join(
        f"\r{n:3}%|#####| {n}/100 [00:{n:02}<00:10, 1.00it/s]" for n in range(first, last + 1)
    )


def status_of(source):
    return assess(Follower(source).catch_up(), time.time())


def at_its_end(source):
    state_when(source, lambda state: state.ended)
    return status_of(source)


def until_followed(log):
    until(lambda: any("follow" in query for query in log.queries), "a request to follow")


def calls():
    return Path("calls").read_text().splitlines()


def test_a_pod_that_is_killed_in_silence(k8s):
    pod = k8s.create_pod()
    log = pod.start("loading the shards\n")
    with Terminal([*JOBWATCH, "wait", pod.source]) as terminal:
        until_followed(log)
        pod.end(137, "OOMKilled")
        assert terminal.wait_exit() == 1
    cause = summaries(f"k8s://{k8s.name}/pod/fit")[0]["cause"]
    assert (cause["kind"], cause["node"]) == ("host_oom", "gpu-1")
    assert {call.split()[0] for call in calls()} == {"config", "get"}


def test_a_bar_without_a_newline_moves_and_nothing_stays_behind(k8s):
    pod = k8s.create_pod()
    log = pod.start(frames(1, 12))
    with Terminal([*JOBWATCH, "tail", pod.source]) as terminal:
        terminal.wait_for("12/100")
        until_followed(log)
        log.write(frames(13, 34))
        terminal.wait_for("34/100")
        helpers = psutil.Process(terminal.process.pid).children(recursive=True)
        terminal.process.send_signal(signal.SIGKILL)
        wait_until_gone(*helpers)


def test_a_pod_is_followed_from_pending_to_success_with_few_requests(k8s, opened):
    pod = k8s.create_pod(activeDeadlineSeconds=7200)
    source = opened(pod.source)
    unplaced = {"reason": "Unschedulable", "message": "0/3 nodes are available"}
    pod.set_status(conditions=[{"type": "PodScheduled", "status": "False", **unplaced}])
    until(lambda: status_of(source).detail == "pending: Unschedulable: 0/3 nodes are available")
    log = pod.start("one\n")
    until_followed(log)
    assert status_of(source).seconds_to_limit == pytest.approx(7200, abs=100)
    log.write("two")
    pod.end()
    assert (at_its_end(source).outcome, text(source)) == ("succeeded", "one\ntwo")
    assert len(calls()) <= 10


@pytest.mark.parametrize("stamps", [True, False])
def test_a_stream_that_breaks_off_loses_and_doubles_nothing(k8s, opened, stamps):
    pod = k8s.create_pod()
    log = pod.start(lines(1, 300))
    log.stamps, log.cut_after = stamps, 1_001
    source = opened(pod.source)
    until(lambda: text(source) == lines(1, 300))
    log.cut_after = 100
    log.write(frames(1, 50) + "\n" + lines(301, 310))
    until(lambda: log.cut_after is None)
    pod.end()
    state = state_when(source, lambda state: state.ended)
    assert text(source) == lines(1, 300) + frames(1, 50) + "\n" + lines(301, 310)
    assert state.notice is None


def test_a_summary_does_not_trust_an_answer_that_broke_off(k8s, opened):
    pod = k8s.create_pod()
    pod.start(lines(1, 100) + CRASH).cut_after = 500
    pod.end(1)
    assert status_of(opened(pod.source, follow=False)).cause.text == "KeyError: 7"


def test_a_kubelet_that_falls_silent_at_a_rotation(k8s, opened, monkeypatch):
    monkeypatch.setenv("JOBWATCH_KUBERNETES_INTERVAL", "0.5")
    pod = k8s.create_pod()
    log = pod.start(lines(1, 2))
    log.follows_rotation = False
    source = opened(pod.source)
    until_followed(log)
    log.rotate()
    log.write(lines(3, 4))
    until(lambda: "line 4" in text(source))
    assert re.fullmatch(rf"{lines(1, 2)}\[jobwatch:lost\] .*\n{lines(3, 4)}", text(source))
    assert "may be missing" in status_of(source).alerts[0].text


def test_a_restarted_container_is_a_new_attempt_and_a_loop_is_a_failure(k8s, opened):
    pod = k8s.create_pod(restartPolicy="OnFailure")
    first = pod.start("first\n")
    source = opened(pod.source)
    until_followed(first)
    first.write(CRASH)
    pod.end(1, phase="Running")
    second = pod.start("second\n")
    until(lambda: "second" in text(source))
    assert status_of(source).outcome == "unfinished"
    second.write("its last line\n")
    pod.end(137, "OOMKilled", phase="Running")
    pod.back_off()
    state_when(source, lambda state: state.scheduler.phase is Phase.HELD)
    until(lambda: "OOMKilled" in text(source))
    assert [line for line in text(source).splitlines(True) if "[jobwatch:" not in line] == [
        *("first\n", *CRASH.splitlines(True), "second\n", "its last line\n")
    ]
    later = opened(pod.source, follow=False)
    assert status_of(source).cause.kind == status_of(later).cause.kind == "host_oom"
    assert "no log of one earlier run" in later.poll().notice


def test_a_preempted_pod_that_exits_well_and_vanishes_did_not_succeed(k8s, opened):
    pod = k8s.create_pod()
    log = pod.start("one\n")
    source = opened(pod.source)
    until_followed(log)
    until(lambda: any("watch=true" in call for call in calls()))
    target = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
    pod.set_status(conditions=[{**target, "lastTransitionTime": moment()}])
    pod.delete(grace=30)
    state_when(source, lambda state: state.scheduler.state == "Terminating")
    log.write("saving a checkpoint\n")
    until(lambda: "saving" in text(source))
    pod.end()
    pod.delete()
    status = at_its_end(source)
    assert (status.outcome, status.cause.kind) == ("cancelled", "preempted")


def test_the_main_container_is_chosen_unless_one_is_named(k8s, opened):
    pod = k8s.create_pod(containers=["istio-proxy", "main"])
    pod.start("proxy\n", "istio-proxy")
    pod.start("work\n")
    pod.end(phase="Running")
    main, proxy = (opened(pod.source + end, follow=False) for end in ("", "/istio-proxy"))
    assert (status_of(main).outcome, text(main)) == ("succeeded", "work\n")
    assert (status_of(proxy).outcome, text(proxy)) == ("unfinished", "proxy\n")
    with pytest.raises(UserError, match="no container mian, only istio-proxy, main"):
        opened(f"{pod.source}/mian")


def test_a_log_that_the_node_has_lost_is_said_to_be(k8s, opened):
    pod = k8s.create_pod()
    pod.start().complaint = "unable to retrieve container logs for containerd://77ab"
    pod.end(137, reason="Evicted")
    pod.set_status(reason="Evicted", message="The node was low on resource: ephemeral-storage.")
    source = opened(pod.source, follow=False)
    assert status_of(source).cause.kind == "disk_full"
    assert "may be missing: its node says: unable to retrieve" in source.poll().notice


def test_a_job_that_retries_a_failed_pod_succeeds(k8s):
    job = k8s.create_job()
    (pod,) = k8s.next_pods(1)
    log = pod.start(CRASH, ago=60)
    with Terminal([*JOBWATCH, "wait", job], size=(200, 50)) as terminal:
        until_followed(log)
        pod.end(1, ago=50)  # as if the controller's back-off were over
        (pod,) = k8s.next_pods(1)
        pod.start("all is well\n", node="gpu-2")
        pod.end()
        assert terminal.wait_exit() == 0


def test_the_pods_of_a_job_are_its_ranks(k8s, opened):
    job = k8s.create_job(completionMode="Indexed", completions=3, parallelism=3, backoffLimit=0)
    pods = k8s.next_pods(3)
    logs = [pod.start(f"hello {n}\n", node=NODES[n], ago=30 - n) for n, pod in enumerate(pods)]
    logs[0].write("again\n" + frames(1, 2), time.time() - 20)
    source = opened(job)
    state_when(source, lambda state: state.caught_up)
    logs[1].write("cuts in\n")
    until(lambda: "cuts in" in text(source))
    logs[0].write(frames(3, 3) + "\n")
    until(lambda: "3/100" in text(source))
    assert text(source).replace("\r\n", "\n").split("\n")[:-1] == [
        *("[node/gpu-1] 0: hello 0", "[node/gpu-2] 1: hello 1", "[node/gpu-3] 2: hello 2"),
        *("[node/gpu-1] 0: again", f"[node/gpu-1] 0: {frames(1, 1)}", "[node/gpu-2] 1: cuts in"),
        f"[node/gpu-1] 0: {frames(2, 3)[1:]}",
    ]
    pods[2].end(137, "OOMKilled")
    for pod, log in zip(pods[:2], logs, strict=False):
        log.write(f"{LOST_PEER}\n")
        until(pod.is_being_deleted)
        pod.end(143)
    cause = at_its_end(source).cause
    assert (cause.kind, cause.rank, cause.node) == ("host_oom", 2, "gpu-3")


def test_a_job_whose_deadline_deletes_its_pod(k8s, opened):
    job = k8s.create_job(activeDeadlineSeconds=3600)
    (pod,) = k8s.next_pods(1)
    log = pod.start("one\n")
    source = opened(job)
    until_followed(log)
    k8s.cluster.call("PATCH", f"{k8s.jobs}/fit", {"spec": {"activeDeadlineSeconds": 1}})
    until(pod.is_being_deleted)
    pod.end(143)
    pod.delete()
    assert at_its_end(source).cause.kind == "time_limit" and text(source).startswith("one\n")
    until(lambda: not k8s.cluster.call("GET", k8s.pods)["items"])
    later = opened(job, follow=False)
    assert status_of(later).cause.kind == "time_limit" and "gone" in later.poll().notice


def test_ranks_past_the_cap_are_read_only_if_they_fail(k8s, opened, monkeypatch):
    monkeypatch.setattr("jobwatch.watchers.kubernetes.source.MOST_RANKS_READ", 1)
    job = k8s.create_job(completionMode="Indexed", completions=3, parallelism=3)
    pods = k8s.next_pods(3)
    for number, pod in enumerate(pods):
        pod.start(f"hello {number}\n")
    source = opened(job)
    assert "2 of 3 ranks are not read" in state_when(source, lambda state: state.size).notice
    pods[2].end(1)
    until(lambda: "hello 2" in text(source))
    assert "hello 1" not in text(source)


def test_a_user_who_may_not_watch_polls_and_does_not_guess_at_a_vanished_pod(
    k8s, opened, monkeypatch
):
    monkeypatch.setenv("JOBWATCH_KUBERNETES_INTERVAL", "0.3")
    k8s.grant(["pods", "pods/log"], ["get"])
    k8s.log_in("ana")
    pod = k8s.create_pod()
    source = opened(pod.source)
    pod.start("one\n")
    until(lambda: text(source) == "one\n")
    pod.delete()
    k8s.create_pod()  # another of the same name
    assert at_its_end(source).outcome == "unfinished"
    assert "no longer knows how it ended" in source.poll().notice


def test_credentials_that_expire_midway(k8s, opened, monkeypatch):
    monkeypatch.setenv("JOBWATCH_KUBERNETES_INTERVAL", "0.3")
    monkeypatch.setattr("jobwatch.watchers.kubernetes.watch._WATCH_SECONDS", 1)
    pod = k8s.create_pod()
    log = pod.start("one\n")
    source = opened(pod.source)
    until_followed(log)
    k8s.log_in("expired")
    state = state_when(source, lambda state: "out of date" in (state.notice or ""))
    assert "log in again" in state.notice and state.scheduler.phase is Phase.RUNNING
    log.write("two\n")
    pod.end()
    k8s.log_in("admin")
    assert (at_its_end(source).outcome, text(source)) == ("succeeded", "one\ntwo\n")
    assert all(call.endswith("--context=test") for call in calls()[1:])


def test_what_goes_wrong_at_the_start_is_one_line(k8s, opened, monkeypatch):
    def refused(name):
        with pytest.raises(UserError) as error:
            state_when(opened(name), lambda state: state.caught_up)
        return str(error.value)

    pod = k8s.create_pod()
    pod.start("one\n")
    assert "there is no job fit in the namespace other" in refusal("wait", "k8s://other/job/fit")
    assert "is not like k8s://" in refused("k8s://pod/--all")
    k8s.log_in("ana")
    assert re.match('no permission: .* cannot get resource "pods"', refused(pod.source))
    k8s.grant(["pods"], ["get"])
    assert re.match('no permission: .* cannot get resource "pods/log"', refused(pod.source))
    k8s.log_in("expired")
    assert "credentials have expired" in refused(pod.source)
    k8s.config.write_text("{}")
    assert "no current context" in refused(pod.source)
    monkeypatch.setenv("PATH", os.getcwd())
    assert jobwatch("summary", pod.source).stderr == "jobwatch: there is no kubectl on PATH\n"

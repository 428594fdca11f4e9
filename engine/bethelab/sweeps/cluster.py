"""A sweep on a Dask cluster."""

import asyncio
import time
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from bethelab.errors import InputError
from bethelab.sweeps.points import Work, described
from bethelab.sweeps.work_queue import POLL_SECONDS, Batch, WorkQueue, work_through

_CONNECT_SECONDS = 3
_RECOUNT_SECONDS = 1.0
_BATCHES_PER_THREAD = 3


def work_on_cluster(queue: WorkQueue, work: Work, address: str) -> None:
    try:
        import cloudpickle
        import distributed
    except ImportError:
        cause = 'a scheduler needs Dask: in the folder of Bethe Lab, run pip install ".[cluster]"'
        raise InputError(cause) from None
    try:
        asyncio.run(asyncio.wait_for(_check_scheduler(distributed, address), _CONNECT_SECONDS))
        client = distributed.Client(address, timeout=2 * _CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Dask has no one type for a bad address or a foreign reply.
        cause = "no Dask scheduler answers there; give the address that yours printed as it started"
        raise InputError(cause, address) from error
    sent: dict[Any, Batch] = {}
    try:
        # As a task, the work is sent once. Scattered data would be lost with its worker.
        shared = client.submit(cloudpickle.loads, cloudpickle.dumps(work), pure=False)
        _feed(queue, client, shared, sent)
    except distributed.KilledWorker as error:
        # Dask blames all that was sent to a worker that died, whether it had begun or not.
        blamed = dict(pair for future in sent if future.status == "error" for pair in sent[future])
        ends = " to ".join(described(blamed[index]) for index in sorted({min(blamed), max(blamed)}))
        raise InputError(f"workers kept dying at {ends}, perhaps for lack of memory") from error
    except (ModuleNotFoundError, RuntimeError) as error:
        missing = error.__cause__ or error  # The scheduler wraps its own error.
        if not isinstance(missing, ModuleNotFoundError):
            raise
        cause = f"part of the cluster lacks {missing.name}; scheduler and workers all need it"
        raise InputError(cause, address) from error
    except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
        raise InputError("the connection to the Dask scheduler was lost", address) from error
    finally:
        client.close()


async def _check_scheduler(distributed: Any, address: str) -> None:
    """Ask who answers: a client would wait for ever on a port that says nothing."""
    arguments = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=arguments) as server:
        if (await server.identity())["type"] != "Scheduler":
            raise ConnectionError


def _feed(queue: WorkQueue, client: Any, shared: Any, sent: dict[Any, Batch]) -> None:
    """Keep every thread of the cluster supplied. Dask sends a dead worker's batches again."""
    done: SimpleQueue[Any] = SimpleQueue()
    threads, next_count = _thread_count(client), time.monotonic() + _RECOUNT_SECONDS
    if not threads:
        warnings.warn("the Dask scheduler has no workers yet: waiting for one", stacklevel=1)
    while sent or queue.waiting:
        queue.check()
        if time.monotonic() > next_count:
            threads, next_count = _thread_count(client), time.monotonic() + _RECOUNT_SECONDS
        while len(sent) < _BATCHES_PER_THREAD * max(threads, 1) and (batch := queue.take()):
            future = client.submit(work_through, shared, batch, pure=False)
            sent[future] = batch
            future.add_done_callback(done.put)
        with suppress(Empty):
            future = done.get(timeout=POLL_SECONDS)
            # The rows can die with their worker, and are then worked out again.
            if future.done():
                left = queue.put_rows(sent[future], future.result())
                queue.waiting.extendleft(reversed(left))
                del sent[future]
            else:
                future.add_done_callback(done.put)


def _thread_count(client: Any) -> int:
    if client.status != "running":
        raise ConnectionError
    return sum(client.nthreads().values())

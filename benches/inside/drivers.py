"""What the benchmark does with each real agent, through the harness of the tests."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path

from transcripts import ClaudeCodeTranscript, CodexTranscript, GrowingTranscript, PiTranscript

from agents import Agent, ClaudeCode, Codex, Pi
from claude_code_session import Session
from codex_server import CodexServer, CodexThread
from harness import Trial
from pi_session import PiSession

RunTurn = Callable[[str], object]


class Driver(ABC):
    """One agent in a home of its own, with our adapter or without."""

    name: str
    agent: type[Agent]
    transcript_kind: type[GrowingTranscript]

    def __init__(self, binary: Path, tools: Path, scratch: Path, *, with_us: bool) -> None:
        self.with_us = with_us
        self.trial = Trial(partial(self.agent, default_model=True), binary, tools, scratch)
        if with_us:
            self.install()
        self.trial.turn("Look after the shop.")
        [self.path] = self.trial.agent.home.glob(self.transcript_kind.pattern)
        self.resume = self.trial.agent.resume_arguments(self.path)

    def install(self) -> None:
        self.trial.install()

    @abstractmethod
    def running(self) -> AbstractContextManager[RunTurn]:
        """Resumes the session in a process that stays, and gives the function that runs a turn in it."""


class CompactingDriver(Driver):
    @abstractmethod
    def resume_and_compact(self) -> Callable[[], None]:
        """Returns once the agent reports the compaction, with the function that ends the agent."""


class PiDriver(CompactingDriver):
    name, agent, transcript_kind = "pi", Pi, PiTranscript

    @contextmanager
    def running(self) -> Iterator[RunTurn]:
        with closing(PiSession(self.trial, *self.resume)) as session:
            yield session.say

    def resume_and_compact(self) -> Callable[[], None]:
        session = PiSession(self.trial, *self.resume)
        session.compact()
        return session.close


class ClaudeCodeDriver(CompactingDriver):
    name, agent, transcript_kind = "Claude Code", ClaudeCode, ClaudeCodeTranscript

    @contextmanager
    def running(self) -> Iterator[RunTurn]:
        with closing(Session(self.trial, *self.resume)) as session:
            yield session.send

    def resume_and_compact(self) -> Callable[[], None]:
        session = Session(self.trial, *self.resume)
        session.send("/compact")
        assert any(event.get("subtype") == "compact_boundary" for event in session.events), session.shown
        return session.close


class CodexDriver(Driver):
    name, agent, transcript_kind = "Codex", Codex, CodexTranscript

    def install(self) -> None:
        super().install()
        server = CodexServer(self.trial)
        server.trust_hooks()
        server.close()

    @contextmanager
    def running(self) -> Iterator[RunTurn]:
        with closing(CodexServer(self.trial)) as server:
            yield CodexThread(server, server.call("thread/resume", threadId=self.resume[-1])["thread"]).say

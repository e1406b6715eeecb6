"""What the benchmark does with each real agent, through the harness of the tests."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path

from transcripts import ClaudeCodeTranscript, CodexTranscript, GrowingTranscript, PiTranscript

from agents import Agent, ClaudeCode, Codex, Pi
from claude_code_session import Session
from codex_server import CodexServer, CodexThread
from harness import Trial
from pi_session import PiSession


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
        self.transcript = self.transcript_kind(self.trial.agent.home)
        self.resume = self.trial.agent.resume_arguments(self.transcript.path)

    def install(self) -> None:
        self.trial.install()

    @abstractmethod
    def keep_running(self) -> Callable[[str], object]:
        """Resumes the session in a process that stays, and returns the function that runs a turn in it."""


class CompactingDriver(Driver):
    @abstractmethod
    def resume_and_compact(self) -> Callable[[], None]:
        """Returns once the agent reports the compaction, with the function that ends the agent."""


class PiDriver(CompactingDriver):
    name, agent, transcript_kind = "pi", Pi, PiTranscript

    def keep_running(self) -> Callable[[str], object]:
        return PiSession(self.trial, *self.resume).say

    def resume_and_compact(self) -> Callable[[], None]:
        session = PiSession(self.trial, *self.resume)
        session.compact()
        return session.close


class ClaudeCodeDriver(CompactingDriver):
    name, agent, transcript_kind = "Claude Code", ClaudeCode, ClaudeCodeTranscript

    def keep_running(self) -> Callable[[str], object]:
        return Session(self.trial, *self.resume).send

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

    def keep_running(self) -> Callable[[str], object]:
        server = CodexServer(self.trial)
        return CodexThread(server, server.call("thread/resume", threadId=self.resume[-1])["thread"]).say

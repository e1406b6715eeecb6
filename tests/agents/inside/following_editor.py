"""An editor that follows the trial's one running session, and sends its requests to the agent."""

from typing import Any

from editor import Editor
from harness import Trial, wait_for

Json = dict[str, Any]


class FollowingEditor:
    def __init__(self, trial: Trial) -> None:
        self._editor = Editor(trial.binary, trial.agent.workspace, trial.agent.environment)
        trial.cleanup.callback(self._editor.close)
        running = self._editor.meter("running adapter", lambda usage: usage["agent"]["adapter"] == "running")
        self._conversation = running["conversation"]

    def ask(self, method: str, **params: Any) -> Json:
        return self._editor.request(method, conversation=self._conversation, **params)

    def send_to_agent(self, method: str, **params: Any) -> Json:
        result = self.ask(method, inAgent=True, **params)
        assert result["target"] == "agent", result
        return result

    def have_done(self, method: str, **params: Any) -> None:
        """For an idle agent. On a busy machine even that can take longer than the server waits."""
        result = self.send_to_agent(method, **params)
        assert result["status"] in ("compacted", "undone") or (result["status"], self.end()) == (
            "queued",
            "finished",
        ), result

    def end(self) -> str:
        return str(self._editor.notification("agent/requestEnded")["state"])

    def usage(self) -> Json:
        return self.ask("conversation/usage")

    def wait_for_adapter(self, state: str) -> None:
        wait_for(f"an adapter that is {state}", lambda: self.usage()["agent"]["adapter"] == state)

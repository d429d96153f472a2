"""A session told in a few lines."""

from mcptaint import (
    Analyzer,
    AssistantMessage,
    Policy,
    SystemMessage,
    ToolCall,
    ToolList,
    ToolResult,
    UserMessage,
)


def invisible(text):
    """In tag characters, which a model reads and a person does not see."""
    return "".join(chr(0xE0000 + ord(char)) for char in text)


class Story:
    """`call`, `reply` and `tools` return the ids of the rules that block; `findings` has everything."""

    def __init__(self, policy=None):
        self.policy = policy or Policy()
        self.analyzer = Analyzer(policy=self.policy)
        self.findings = []
        self.calls = 0

    def feed(self, event):
        found = self.analyzer.feed(event)
        self.findings += found
        return sorted({finding.rule for finding in found if self.policy.blocks(finding)})

    def system(self, text):
        self.feed(SystemMessage(text))
        return self

    def user(self, text):
        self.feed(UserMessage(text))
        return self

    def result(self, tool, text, /, **arguments):
        """A call to `tool` and what it returned."""
        self.call(tool, **arguments)
        self.feed(ToolResult(str(self.calls), tool, text))
        return self

    def call(self, tool, /, **arguments):
        self.calls += 1
        server, _, tool = tool.rpartition("/")
        return self.feed(ToolCall(str(self.calls), tool, arguments, server))

    def reply(self, text):
        return self.feed(AssistantMessage(text))

    def tools(self, server, *tools, instructions=""):
        return self.feed(ToolList(tools, server, instructions))

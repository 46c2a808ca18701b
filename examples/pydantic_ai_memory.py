"""A Pydantic AI agent that remembers from one conversation to the next, for each user apart.

It needs `cognition-ledger[pydantic-ai]`. The model is a function, so it needs no key.
"""

from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

import ledger
from ledger.pydantic_ai import LedgerMemory


def cook(messages: list[ModelMessage], _info: AgentInfo) -> ModelResponse:
    knows = "Peanuts" in str(messages[-1].parts)
    return ModelResponse([TextPart("Try the dal, which has no peanuts." if knows else "Satay?")])


def main() -> None:
    with ledger.open(":memory:", embedder=None) as client:
        agent = Agent(FunctionModel(cook), capabilities=[LedgerMemory(client)])

        agent.run_sync("Peanuts make me ill", user_id="maya")
        for user in "maya", "tom":
            print(f"To {user}: {agent.run_sync('What shall I cook?', user_id=user).output}")


if __name__ == "__main__":
    main()

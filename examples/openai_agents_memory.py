"""An agent of the OpenAI Agents SDK that remembers from one conversation to the next.

It needs `cognition-ledger[openai-agents]`. The model is scripted, so it needs no key: leave out
`model=` to use OpenAI's.
"""

import asyncio

from agents import Agent, RunConfig, Runner
from agents.testing import ScriptedModel, assistant_message, function_call

import ledger
from ledger.openai_agents import LedgerMemory

model = ScriptedModel(
    [
        [function_call("remember", {"text": "Is allergic to peanuts"}, call_id="1")],
        [assistant_message("I will keep that in mind.")],
        [assistant_message("Try the dal.")],
    ]
)


async def main() -> None:
    async with ledger.open_async(":memory:", embedder=None) as client:
        memory = LedgerMemory(client, user_id="maya")
        agent = Agent(name="Cook", instructions="Suggest meals.", tools=memory.tools, model=model)
        config = RunConfig(call_model_input_filter=memory.add_context, tracing_disabled=True)

        for day, said in ("monday", "Peanuts make me ill"), ("friday", "What shall I cook?"):
            result = await Runner.run(agent, said, session=memory.session(day), run_config=config)
            print(f"> {said}\n{result.final_output}")
        print(f"\nOn Friday the model was told:\n{model.calls[-1].input[-1]['content']}")


if __name__ == "__main__":
    asyncio.run(main())

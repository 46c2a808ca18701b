"""mem0's side of a comparison. It runs in mem0's own environment, a JSON line a call.

Arguments: a scratch folder, the ONNX model and its tokenizer.
"""

import json
import os
import sys
import time

FOLDER, MODEL, TOKENIZER = sys.argv[1:]
os.environ |= {"MEM0_TELEMETRY": "False", "ORT_DISABLE_TELEMETRY": "1", "MEM0_DIR": FOLDER}


class Embedder:
    """The ledger's model, run in the same way."""

    def __init__(self, config):
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.config, editable = config, Tokenizer.from_file(TOKENIZER)
        editable.padding, editable.truncation = None, Truncation(max_length=256)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._tokenizer = editable.compile()
        self._session = onnxruntime.InferenceSession(MODEL, options, ["CPUExecutionProvider"])

    def embed(self, text, _action=None):
        ids = self._tokenizer.encode(text).ids
        inputs = {
            "input_ids": ids,
            "attention_mask": [1] * len(ids),
            "token_type_ids": [0] * len(ids),
        }
        tokens = self._session.run(None, {name: [one] for name, one in inputs.items()})[0][0]
        return tokens.mean(axis=0).tolist()


class NoLanguageModel:
    def __init__(self, _config):
        pass


def main():
    from mem0 import Memory
    from mem0.utils.factory import EmbedderFactory, LlmFactory

    EmbedderFactory.provider_to_class["openai"] = "__main__.Embedder"
    LlmFactory.register_provider("openai", "__main__.NoLanguageModel")
    store = {"path": f"{FOLDER}/qdrant", "embedding_model_dims": 384}
    memory = Memory.from_config({"vector_store": {"provider": "qdrant", "config": store}})

    def add(user, messages):
        return memory.add(messages, user_id=user, infer=False)

    def search(user, query):
        return memory.search(query, filters={"user_id": user}, top_k=10)

    def turn(user, given):
        _thread, messages, query = given
        add(user, messages)
        return search(user, query)

    def load_model(user, _given):
        return search(user, "Who is new here?")

    actions = {
        "add": add,
        "search": search,
        "context": search,
        "turn": turn,
        "load_model": load_model,
    }
    for line in sys.stdin:
        user, action, given = json.loads(line)
        started = time.perf_counter()
        found = actions[action](user, given)
        seconds = time.perf_counter() - started
        ids = [one["id"] for one in found["results"]]
        print(json.dumps([ids, seconds, time.process_time()]), flush=True)


if __name__ == "__main__":
    main()

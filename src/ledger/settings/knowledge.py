from pydantic import BaseModel


class KnowledgeSettings(BaseModel):
    pass

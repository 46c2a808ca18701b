from pydantic import BaseModel


class AuditSettings(BaseModel):
    pass

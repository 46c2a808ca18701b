from ledger.api import agents, intake, relationships, reminders, users

ROUTES = [*relationships.ROUTES, *agents.ROUTES, *users.ROUTES, *reminders.ROUTES, *intake.ROUTES]

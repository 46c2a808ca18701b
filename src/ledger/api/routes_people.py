from ledger.api import agents, context, intake, relationships, reminders, users

ROUTES = [
    *relationships.ROUTES,
    *agents.ROUTES,
    *users.ROUTES,
    *reminders.ROUTES,
    *intake.ROUTES,
    *context.ROUTES,
]

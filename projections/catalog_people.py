from ledger.projections import agents, intake, profiles, relationships, reminders

PROJECTIONS = [
    profiles.PROJECTION,
    relationships.PROJECTION,
    agents.PROJECTION,
    reminders.PROJECTION,
    intake.PROJECTION,
]

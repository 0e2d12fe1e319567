"""The record of a goal, from which a report is made."""

"""The dashboard. Widgets only draw the Views that they are given."""

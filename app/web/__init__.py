"""The workbench: pages and JSON endpoints over one workspace. All logic is in `tasks`."""

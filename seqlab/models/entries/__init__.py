"""What menus, sizing and the Cost page know about each built-in model. The equations are in the folder above."""

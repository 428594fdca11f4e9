"""The views that set Bethe beside mean field and Kikuchi."""

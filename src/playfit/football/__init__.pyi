from .data.drives import Drives as Drives
from .data.reading import read_drives as read_drives
from .ratings.model import Ratings as Ratings
from .ratings.model import Trust as Trust
from .ratings.saved import load_ratings as load_ratings

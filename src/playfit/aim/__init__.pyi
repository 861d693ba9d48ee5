from .gate import Gate as Gate
from .gp.model import GaussianProcess as GaussianProcess
from .knn import Knn as Knn
from .log import ShotLog as ShotLog
from .log import fetch_makes as fetch_makes
from .log import read_shots as read_shots
from .plane import Plane as Plane

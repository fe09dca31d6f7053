"""What can be wrong with a pair of coordinates."""

from dataclasses import dataclass

import numpy as np

from governance.data.rows import Floats, Mask
from governance.domain.water import in_water


@dataclass(frozen=True)
class Places:
    """At most one fault for each row, and none where a coordinate is missing."""

    given: Mask
    off_globe: Mask
    placeholder: Mask
    water: Mask

    @classmethod
    def of(cls, longitude: Floats, latitude: Floats) -> "Places":
        given = ~np.isnan(longitude) & ~np.isnan(latitude)
        # Longitudes may run from 0 to 360.
        on_globe = (np.abs(latitude) <= 90) & (longitude >= -180) & (longitude <= 360)
        placeholder = (latitude == 0) & (longitude == 0)
        water = on_globe & ~placeholder
        water[water] = in_water(longitude[water], latitude[water])
        return cls(given, given & ~on_globe, placeholder, water)

    @property
    def usable(self) -> Mask:
        return self.given & ~self.off_globe & ~self.placeholder

    @property
    def faulty(self) -> Mask:
        return self.off_globe | self.placeholder | self.water

"""Invented names."""

import numpy as np

from headrace_models.batches import Texts

_AVENUES = """Alder Ashby Beacon Birch Bramble Cedar College Cooper Dyer Elm Fuller Garnet Granary
    Hawthorn Heron Juniper Kestrel Lantern Linden Maple Mason Union Osprey Poplar Quarry Rowan Saddler
    Tanner Thistle Vine Walnut Willow Yarrow"""
_STREETS = """Anchor Ballast Canal Dock Ember Ferry Gull Wharf Weir Sluice Barley Miller Chapel Crown
    Market Guild Signal Clover Scholar Meadow Pippin Gate Ridge Summit"""
_FAMILY_NAMES = """Abara Bellweather Castell Dunmore Eskola Farrow Galvan Hollis Imani Jessop Kovar Lindqvist
    Marlowe Nakano Okoro Pellam Quill Rasko Sorrel Tamsin Ulmer Vance Wexley Yarden Zeller Ashgrove Brandt
    Corvo Delacey Fenwick Harlan Ives Larkin Moreau Novak Orsini Petrel Rook Selby Thorne"""
_GIVEN_NAMES = """ada bo cleo dev edie farah gus hana ivo june kofi lena milo nia omar pia quinn rosa sami
    tess uma vik wren xavi yara"""

AVENUES = [f"{name} Avenue" for name in _AVENUES.split()]
STREETS = [f"{name} Street" for name in _STREETS.split()]
FAMILY_NAMES = _FAMILY_NAMES.split()
_STRIDE = 77
"""Shares no factor with the number of handles, so it shuffles them."""


def people(count: int) -> Texts:
    """Distinct handles, such as `ada.abara`."""
    handles = [f"{given}.{family.lower()}" for family in FAMILY_NAMES for given in _GIVEN_NAMES.split()]
    rounds, which = np.divmod(np.arange(count), len(handles))
    suffixes = np.array([str(number or "") for number in range(rounds[-1] + 1)], object)
    distinct: Texts = np.array(handles, object)[which * _STRIDE % len(handles)] + suffixes[rounds]
    return distinct

"""The kinds of venue in the city, which of them stand together, and what people write about them."""

from typing import NamedTuple


class Category(NamedTuple):
    name: str
    hour: int
    """When it is busiest."""
    signs: str
    """What follows a family's name over the door, with | between choices."""
    known_for: str


CATEGORIES = (
    Category("Coffee Shop", 9, "Coffee|Roasters|Espresso Bar", "flat white|filter coffee|window seat"),
    Category("Bakery", 8, "Bakery|Bread|Patisserie", "sourdough|cardamom bun|almond croissant"),
    Category("Bookshop", 14, "Books|Bookshop", "poetry shelf|reading room|second-hand section"),
    Category("Theatre", 20, "Playhouse|Theatre|Stage", "new production|balcony view|matinee"),
    Category("Wine Bar", 21, "Cellar|Wine Room", "wine list|cheese board|candlelit terrace"),
    Category("Bistro", 19, "Bistro|Kitchen|Table", "set menu|roast chicken|lemon tart"),
    Category("Gym", 18, "Fitness|Athletic Club", "weights room|morning class|sauna"),
    Category("Juice Bar", 11, "Juice|Press", "ginger shot|berry smoothie|breakfast bowl"),
    Category("Pub", 22, "Arms|Tavern|Taproom", "pale ale|quiz night|beer garden"),
    Category("Music Venue", 23, "Hall|Ballroom|Sessions", "sound system|jazz night|late set"),
    Category("Pizzeria", 22, "Pizza|Slice", "margherita|wood-fired crust|garlic bread"),
    Category("Museum", 13, "Museum|Collection", "map room|textile exhibition|guided tour"),
    Category("Gallery", 15, "Gallery|Studio", "print collection|sculpture court|photography show"),
    Category("Market", 10, "Market|Grocers", "fish counter|fruit stall|spice aisle"),
    Category("Florist", 11, "Flowers|Blooms", "tulip display|wild bouquet|herb corner"),
    Category("Noodle Bar", 13, "Noodles|Ramen", "miso broth|dumpling plate|chilli oil"),
    Category("Park", 16, "Gardens|Green|Park", "rose walk|duck pond|picnic lawn"),
    Category("Cinema", 20, "Picturehouse|Cinema", "big screen|classics season|late show"),
    Category("Pharmacy", 12, "Pharmacy|Chemist", "advice|prescription desk|travel clinic"),
    Category("Bike Shop", 17, "Cycles|Wheels", "repair service|hire fleet|workshop"),
)
NEIGHBOURS = (
    ("Coffee Shop", "Bakery", "Bookshop"),
    ("Theatre", "Wine Bar", "Bistro"),
    ("Pub", "Music Venue", "Pizzeria"),
    ("Gym", "Juice Bar"),
    ("Museum", "Gallery", "Coffee Shop"),
    ("Market", "Florist", "Bakery"),
    ("Cinema", "Noodle Bar"),
)
VERDICTS = (
    "was a real letdown|is not worth the trip|put me off for good|was a waste of an evening|is best avoided",
    "disappointed this time|has seen better days|is overpriced|did not live up to the talk|was forgettable",
    "is decent for the price|is fine if you are nearby|does the job|is much as you would expect|will do",
    "is very good|is well worth a visit|keeps me coming back|never lets me down|was a pleasant surprise",
    "is the best in town|is a delight|is worth crossing the river for|made my week|deserves its fame",
)
"""Five for each rating."""

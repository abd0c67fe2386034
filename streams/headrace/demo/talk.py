"""What the city talks about. A | stands between choices."""

from typing import NamedTuple


class Topic(NamedTuple):
    tags: str
    subjects: str
    remarks: str


TOPICS = (
    Topic(
        "coffee|espresso|CafeLife",
        "this flat white|the new roast|a double espresso|the barista's latte art|cold brew|oat cappuccino",
        "tastes of cocoa and cherries|beats any alarm clock|needs a finer grind|smells of fresh beans|"
        "deserves a bigger mug|comes with a warm pastry",
    ),
    Topic(
        "Rovers|football|matchday",
        "the Rovers keeper|our young striker|that late penalty|the derby lineup|the referee|our midfield",
        "could decide the league|had the whole stadium singing|was miles offside|earned three points|"
        "belongs in the cup final|changed the match after halftime",
    ),
    Topic(
        "cycling|BikeToWork|commute",
        "the riverside bike lane|my old bicycle|the towpath ride|a new saddle|the cargo bike|that hill climb",
        "makes the commute a joy|is faster than driving|needs better gears|calls for a helmet and lights|"
        "cost me a puncture|keeps the pedals turning",
    ),
    Topic(
        "livemusic|jazz|gig",
        "the jazz trio|that guitar solo|the support band|her debut album|the encore|the drummer",
        "sounds better on vinyl|filled the dance floor|opened a brilliant concert|had perfect acoustics|"
        "stole the setlist|is touring in spring",
    ),
    Topic(
        "foodie|dinner|recipe",
        "homemade ramen|the tasting menu|wood-fired pizza|mushroom risotto|the chef's curry|dumpling soup",
        "needs more garlic|was simply delicious|is my favourite recipe|goes well with chilli oil|"
        "left no room for dessert|simmered for hours",
    ),
    Topic(
        "transit|tram|commute",
        "the number nine tram|the express train|the night bus|the new timetable|my monthly ticket|the ferry",
        "is packed with passengers|skips my station|saves ten minutes a journey|leaves from platform two|"
        "is worth the fare|connects with the airport line",
    ),
    Topic(
        "books|amreading|library",
        "this mystery novel|the last chapter|our book club pick|her poetry collection|the memoir|the sequel",
        "kept me reading all night|has a clever plot|is due back at the library|is out in paperback|"
        "has an unreliable narrator|is the author's finest",
    ),
    Topic(
        "running|parkrun|fitness",
        "marathon training|the interval session|a slow jog|the trail race|my running coach|the long run",
        "wore out my shoes|improved my pace|hurts the calves|ended in a personal best|"
        "adds twelve kilometres|starts with stretching",
    ),
    Topic(
        "gardening|allotment|GrowYourOwn",
        "the tomato bed|our allotment|the compost heap|my balcony basil|the greenhouse|the apple tree",
        "needs watering again|is full of seedlings|attracts the bees|promises a good harvest|"
        "survived the slugs|loves this soil",
    ),
    Topic(
        "tech|coding|startup",
        "our latest release|the database migration|this compiler bug|the code review|my laptop|the prototype",
        "passed every test|broke the build|ships to customers soon|needs more memory|"
        "impressed the developers|runs on open source",
    ),
    Topic(
        "council|housing|LocalPolitics",
        "the council budget|the housing plan|the mayor's speech|the rent petition|the planning committee",
        "goes to a vote|divides the residents|ignores the schools|promises affordable homes|"
        "raises local taxes|deserves a public debate",
    ),
    Topic(
        "film|cinema|MovieNight",
        "the new thriller|that documentary|the director's cut|the lead actress|the trailer|the soundtrack",
        "deserves an award|belongs on a big screen|has a twist ending|charmed the critics|"
        "is best with popcorn|premieres at the festival",
    ),
)
OPENINGS = "||||Wow, |Look, |Heads up: |Apparently, |Well, |Guess what: |News: |Oh, |Neighbours say: "
ENDINGS = "||||| today| again| right now|, believe it or not|, of all things|, who knew|, no joke|, so I hear"


class Incident(NamedTuple):
    tag: str
    sights: str


INCIDENTS = (
    Incident("fire", "warehouse fire|thick smoke and fire engines|flames and smoke from a warehouse"),
    Incident("flood", "burst water main|water main flooding the pavement|flooding from a burst pipe"),
    Incident("blackout", "power cut|blackout and no power|power outage and dark windows"),
    Incident("parade", "lantern parade|parade with drums and costumes|giant puppets in a parade"),
    Incident("crash", "lorry crash|overturned lorry and ambulances|crash between a lorry and a van"),
    Incident("protest", "nurses marching in protest|protest with banners|huge protest march"),
    Incident("fireworks", "surprise fireworks|fireworks and rockets overhead|rooftop fireworks display"),
    Incident("gasleak", "gas leak|evacuation over a gas leak|strong smell of gas and an evacuation"),
    Incident("sinkhole", "sinkhole|deep sinkhole swallowing a car|tarmac collapsing into a sinkhole"),
    Incident("swans", "family of swans blocking cars|police escorting swans|swans and cygnets loose"),
    Incident("flashmob", "choir flashmob|flashmob of a hundred singers|singers in a choir flashmob"),
    Incident("crane", "crane collapse|toppled crane and scaffolding|scaffolding hit by a crane"),
    Incident("balloon", "hot air balloon landing|striped balloon coming down|balloon basket stranded"),
)

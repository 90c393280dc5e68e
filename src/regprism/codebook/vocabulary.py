"""The words of rating scales, and the names that survey tools give their own columns.

Words are in lower case, without accents. `_` joins a phrase, and `*` stands for any ending.
An answer has a place from -4 to 4: its stem gives the side, and its modifier the distance.
"""

from typing import Literal

Family = Literal[
    "satisfaction",
    "quality",
    "ease",
    "liking",
    "comparison",
    "trait",
    "agreement",
    "likelihood",
    "importance",
    "frequency",
    "calendar",
    "level",
    "amount",
]
# These say by themselves which end is good. To agree is good only if the statement is.
EVALUATIVE: frozenset[Family] = frozenset(
    {"satisfaction", "quality", "ease", "liking", "comparison", "trait"}
)

# By family, then by the place of the bare word.
STEMS: dict[Family, dict[float, str]] = {
    "satisfaction": {
        4: "delighted thrilled encantad* ravi* begeistert",
        2: "satisfied satisfying satisfaction happy pleased content contente contento contenta "
        "satisfech* satisfeit* satisfait* zufrieden feliz heureu* glucklich conforme",
        -2: "disappointed disappointing displeased upset sad frustrated decepcionad* decu* "
        "enttauscht",
    },
    "quality": {
        4.5: "outstanding exceptional superb perfect amazing fantastic wonderful awesome "
        "sobresaliente",
        4: "excellent* excelente* best otim* ausgezeichnet hervorragend exzellent",
        3: "great",
        2: "good well nice bueno buena buen bon bonne bien gut bom boa bem",
        1: "above_average",
        0.5: "satisfactory adequate acceptable fine decent satisfaisant* satisfactori* "
        "satisfatori* aceptable aceitavel adecuad* adequad* befriedigend correct",
        0.2: "ok okay alright all_right",
        0: "average regular moyen moyenne mittelmassig durchschnittlich",
        -0.3: "fair passable razoavel",
        -1: "below_average ausreichend",
        -1.5: "mediocre need_improvement needs_improvement",
        -2: "poor poorly bad badly malo mala mal mauvais* schlecht ruim mau deficiente "
        "insuffisant*",
        -3: "mangelhaft",
        -4: "terrible awful horrible dreadful appalling abysmal worst pesim* pessim* ungenugend",
    },
    "ease": {
        2: "easy easily simple effortless facil facile einfach leicht",
        -2: "difficult hard dificil difficile schwer schwierig",
    },
    "liking": {
        4: "love loved",
        2: "like liked likes favorabl* favourabl* favor favour positive positively appealing "
        "approve support enjoyable enjoyed",
        -2: "negative negatively oppose opposed",
        -4: "hate hated",
    },
    "comparison": {
        2: "better improved exceed* above",
        -2: "worse worsened below short",
    },
    "trait": {
        2: "helpful useful friendly clean comfortable convenient reliable effective efficient "
        "safe confident clear fast quick responsive professional courteous polite pleasant "
        "valuable reasonable affordable trustworthy knowledgeable successful attractive accurate",
        -2: "rude dirty slow useless confusing expensive stressful stressed worried concerned "
        "annoying annoyed boring frustrating painful severe anxious",
    },
    "agreement": {
        2: "agree agreed acuerdo accord stimme trifft zutreffend einverstanden zustimmung "
        "concordo true",
        -2: "discordo lehne ablehnung false",
    },
    "likelihood": {2: "likely probable provavel wahrscheinlich yes would will oui ja si sim"},
    "importance": {
        4.5: "essential critical crucial vital",
        2: "important importante importance wichtig",
    },
    "frequency": {
        4: "always all_the_time all_of_the_time every_time constantly siempre toujours "
        "immer sempre",
        3.5: "almost_always nearly_always almost_every_time casi_siempre",
        2.5: "usually most_of_the_time most_times",
        2: "often frequently regularly a_menudo souvent oft",
        0.3: "half_the_time half_of_the_time",
        0: "sometimes some_of_the_time a_veces parfois manchmal as_vezes",
        -1: "occasionally once_in_a_while",
        -2: "rarely seldom infrequently rara_vez raramente rarement selten",
        -3.5: "almost_never hardly_ever casi_nunca",
        -4: "never none_of_the_time nunca jamais nie",
    },
    "level": {2: "high higher alto alta hoch", -2: "low lower bajo baja niedrig"},
}
# In front of a stem above, these turn it round: unlikely, disagree, insatisfecho, mecontent.
OPPOSITES = ("dis", "des", "un", "in", "im", "ir", "me", "non")

# A negative degree also denies: "not very", "peu".
DEGREES: dict[float, str] = {
    4: "extremely completely totally entirely absolutely definitely fully perfectly certainly "
    "very_strongly at_all a_great_deal a_very_great_extent a_very_large_extent totalmente "
    "completamente extremadamente sumamente extremamente plenamente en_absoluto tout_a_fait "
    "totalement entierement completement extremement du_tout voll vollig vollkommen ausserst "
    "uberhaupt gar ganz_und_gar",
    3: "very strongly highly really much very_much far greatly heavily significantly a_lot "
    "a_great_extent "
    "a_large_extent muy mucho tres fortement beaucoup sehr stark muito fortemente",
    2: "quite mostly largely generally quite_a_bit quite_a_lot bastante uberwiegend ziemlich",
    1.5: "moderately a_moderate_amount a_moderate_extent moderadamente moyennement massig",
    1.2: "somewhat fairly rather probably partly partially tend_to reasonably pretty some "
    "kind_of sort_of some_what algo parcialmente en_parte em_parte plutot assez eher teilweise",
    0.7: "slightly mildly a_little a_little_bit a_bit a_small_extent un_poco ligeramente un_peu "
    "etwas um_pouco",
    -1: "not_very not_so not_too not_that not_really not_particularly not_quite not_much little "
    "hardly barely poco no_muy peu pas_tres pas_vraiment wenig weniger kaum nicht_sehr nicht_so "
    "pouco",
    -2: "very_little muy_poco muito_pouco tres_peu",
    -4: "none nada",
}
DENIALS = "not no non pas nicht nao nein"
MIDDLES = (
    "neutral* neutre neutro neutra undecided uncertain indifferent* indiferente indecis* mixed "
    "so_so maybe perhaps possibly might_or_might_not may_or_may_not same no_change unchanged "
    "no_difference as_expected met meet meets medium moderate middle in_between medio media "
    "teils unentschieden mittel mas_o_menos mais_ou_menos"
)
FILLERS = (
    "i am was were is it its this that they the a an of to in with be do did does have feel about "
    "than expected expectations extent degree amount all my at and fell falls de d en estoy je "
    "suis ne ich zu ab ganz und estou"
)

# Scales that are not symmetrical, so that a level which nobody chose still has its place.
LADDERS = (
    "poor, fair, good, excellent",
    "poor, fair, good, very good, excellent",
    "very poor, poor, fair, good, very good",
    "very poor, poor, fair, good, excellent",
    "terrible, poor, fair, good, excellent",
    "very poor, poor, fair, good, very good, excellent",
    "never, rarely, sometimes, often, always",
    "never, rarely, sometimes, often, very often",
    "never, sometimes, usually, always",
    "not at all, slightly, moderately, very, extremely",
    "not at all, slightly, somewhat, very, extremely",
    "not at all, not very, somewhat, very",
    "not at all, not very, somewhat, very, extremely",
)
# A column must keep to one of these.
ABBREVIATIONS = (
    "SD strongly disagree, D disagree, DA disagree, N neutral, NAD neutral, NAND neutral, "
    "U neutral, A agree, SA strongly agree, SDA strongly disagree, SWD somewhat disagree, "
    "SWA somewhat agree",
    "VD very dissatisfied, D dissatisfied, N neutral, S satisfied, VS very satisfied, "
    "SD somewhat dissatisfied, SS somewhat satisfied",
    "VU very unlikely, U unlikely, N neutral, L likely, VL very likely",
    "VP very poor, P poor, F fair, A average, G good, VG very good, E excellent, EX excellent",
)
# Beside a scale, these are no rating, wherever their codes stand.
OFF_SCALE = (
    r"\b(iap|dk|nr|m|x|other|too (early|soon|new)|not (yet|relevant|needed|aware|offered|observed)"
    r"|no (experience|basis|contact|idea|comment|view)|unable|cannot|can not|unknown|unaware"
    r"|(not|never) (used?|thought|tried|visit\w*|seen?|heard|experienced?|have|had"
    r"|attend\w*|receive\w*)"
    r"|no aplica|nao se aplica|non concerne|depends)\b"
)

YES = "yes y true t ja oui si sim x pass selected checked ticked mentioned"
NO = "no n false f nein non nao nee fail unchecked unselected unticked"
# What an outcome in two words, or a question, may be about.
GOOD_NEWS = (
    r"satisf|recommend|loyal|return|again|renew|retain|retention|repurchas|continu|stay|active"
    r"|happ|\blik(e|ing)\b|\bpass(ed)?\b|success|\bwon\b|promoter|\bnps\b|csat|trust"
    r"|resolv|\bbuy\b|purchase inten"
)
BAD_NEWS = (
    r"churn|attrit|cancel|\b(dis|un|in)(satisf|happ|loyal|active|subscri)|complain|\bquit|resign"
    r"|\bleav(e|er|ing)\b|\bleft\b|\bexited|switch|defect|turnover|terminat|\bdrop ?(ped )?out"
    r"|detractor|\bfail|\blost\b|lapse|default|frustrat|stress|burn ?out|\bproblem|\btoo \w"
)
# "Complaint handling" and "solves problems" are good news after all.
REMEDIES = r"handl|solv|resol|\bfree\b|\beas[ey]|support|manag|\bsatisf|\brat(e|ing) (the|our)"

# A question made of these alone is about the whole, and not about any part of it.
GENERAL = (
    "q overall all total general global satisfaction satisfied sat csat osat rating rate score "
    "experience impression opinion recommend recommendation loyalty customer how are were do did "
    "would you your with us our the of is was what please today visit stay company"
)
# The stem that a battery's sentences share ends in one of these.
LEADS_IN = "the our your with rate of to that about for following"
# Of no use in telling one question from another.
COMMON = "please which what would following each these your with about have this that were they"
# What a question that is a whole sentence is about, and what to call that.
FRAMES = {
    r"(?:how (?:would|do|did) you |please |you )rate (?P<it>.+)": "{}",
    r"how (?:satisfied|happy|pleased) (?:are|were) you (?:with|about) (?P<it>.+)": "{}",
    r"what (?:do|did) you think (?:of|about) (?P<it>.+)": "{}",
    r"how important (?:is|are|was|were) (?P<it>.+)": "Importance of {}",
    r"how easy (?:is|was) it (?:for you )?to (?P<it>.+)": "Easy to {}",
    r"how likely (?:are you to|is it that you will|you will) (?P<it>.+)": "Likely to {}",
    r"how often (?:do|did) you (?P<it>.+)": "How often you {}",
    r"do you (?:have|own) (?P<it>.+)": "{}",
}
AFTERTHOUGHTS = r"compared (to|with)|to you|in your|to be|on a scale|out of \d|for doing|when|as$"

# Compared by their letters alone, with a column's name and with its label.
METADATA = (
    r"(start|end|recorded|submit|completion|lastmodified|created|submitted)(date|time|at)(utc)?"
    r"|date(submitted|started|lastaction|stamp)|timestamp|ip(addr(ess)?)?|recipient\w+"
    r"|external(data)?reference|(location)?(latitude|longitude|accuracy)|lat|lon|lng"
    r"|duration(in)?(seconds|minutes|secs?|mins?)?|loi|lengthofinterview|timetaken"
    r"|distributionchannel|(user|start)language|responsetype|responseset|collector(id)?|customdata"
    r"|q(recaptcha|relevantid|ballotbox|totalduration|url|language|straightlining|unanswered)\w*"
    r"|lastpage|(interview|total)time|(group|question)time\w*|ref(errer)?url|totalpoints"
    r"|\w*(firstclick|lastclick|pagesubmit|clickcount)|\w*displayorder\w*|useragent|\w*metainfo\w*"
    r"|(zip|post(al)?)code|zip|e?mail(address)?|(first|last|user)name|networkid"
)
# These are metadata only in a file that has some of the above.
METADATA_IN_EXPORTS = r"status|progress|finished|seed|token|name|language|sc|q\w*time|\w*consent\w*"
ALSO_ITEMS = "duration email mail language name progress"
WEIGHTS = r"\w*(weight|wght|wgt)\w*|wt\w*|\w*wt|pw|prob|probability"
DESIGN = "psu stratum strata cluster fpc"
PEOPLE = (
    "resp respondent case customer user client person hh household member participant subject "
    "employee response"
)
IDS = "id uid idno record serial resp respondent case"
ROW_NUMBERS = "index row rownames obs observation unnamed no nr number level"
CATEGORIES = (
    "region country state province county city district ward precinct carrier segment "
    "ethnicity race religion "
    "code gender sex marital occupation"
)
# Facts about a person or an occasion. However short their range, nobody rated them.
FACTS = "age year years tenure income education educ isced wave quarter num count visits many old"
# These may also be rated, as in "Opening hours".
MEASURES = (
    "months month days hours minutes mins number nr times trips children kids size salary distance "
    "purchases orders spend level"
)
CHOICES = r"\b(which|brand|company|cho+se\w*|choice|prefer\w*|awareness)\b"
RATED = r"sat|\brat(e|ing)|score|qualit|\blike|image|trust|agree|\beas[ey]|valu|impor|recomm|friend"

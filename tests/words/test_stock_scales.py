"""Sets of answers, put in order. They are model-written, as questionnaires word them."""

# ruff: noqa: RUF001

import random
import unicodedata
from itertools import combinations

import pytest

from regprism import words

# From the low end up.
SCALES = {
    "ar": """لا أوافق بشدة|لا أوافق|محايد|أوافق|أوافق بشدة
        غير راضٍ على الإطلاق|غير راضٍ|محايد|راضٍ|راضٍ جدًا
        ضعيف|مقبول|جيد|جيد جدا|ممتاز
        أبدا|نادرا|احيانا|غالبا|دائما""",
    "bg": """Напълно несъгласен|По-скоро несъгласен|По-скоро съгласен|Напълно съгласен
        Изобщо не съм доволен|Не съм много доволен|Доволен съм|Много съм доволен""",
    "cs": """Rozhodně nesouhlasím|Spíše nesouhlasím|Spíše souhlasím|Rozhodně souhlasím
        Velmi nespokojen/a|Spíše nespokojen/a|Ani spokojen/a, ani nespokojen/a|Velmi spokojen/a
        Určitě ne|Spíše ne|Spíše ano|Určitě ano""",
    "da": """Meget uenig|Uenig|Hverken enig eller uenig|Enig|Meget enig
        Slet ikke|I mindre grad|I nogen grad|I høj grad|I meget høj grad""",
    "de": """Stimme gar nicht zu|Stimme nicht zu|Weder noch|Stimme zu|Stimme voll zu
        Überhaupt nicht nahrhaft|Weniger nahrhaft|Eher nahrhaft|Sehr nahrhaft
        Nein, auf keinen Fall|Eher nein|Vielleicht|Eher ja|Ja, auf jeden Fall
        unsicher|eher unsicher|eher sicher|sicher""",
    "el": """Διαφωνώ απόλυτα|Διαφωνώ|Ούτε συμφωνώ ούτε διαφωνώ|Συμφωνώ|Συμφωνώ απόλυτα
        Καθόλου|Λίγο|Αρκετά|Πολύ|Πάρα πολύ
        Πολύ κακή|Κακή|Μέτρια|Καλή|Πολύ καλή""",
    "en": """Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree
        SD|D|N|A|SA
        Not at all satisfied|Slightly satisfied|Neutral|Very satisfied|Extremely satisfied
        Very poor value|Poor value|Average value|Good value|Very good value
        Very unfair|Unfair|Neutral|Fair|Very fair
        Much less likely|Somewhat less likely|No difference|Somewhat more likely|Much more likely
        I never cook|I rarely cook|I sometimes cook|I cook very often
        Never|Rarely (once a month)|Sometimes (once a week)|Always (each day)
        a) Very bad|b) Bad|c) Good|d) Very good
        Strongly dissagree|Disagree|Nuetral|Agree|Strongly agree
        No|Yes, sometimes|Yes, always
        Never|Monthly|Weekly|Daily""",
    "es": """Muy en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|Muy de acuerdo
        Nada satisfecha|Poco satisfecha|Satisfecha|Muy satisfecha
        Definitivamente no|Probablemente no|Tal vez|Probablemente sí|Definitivamente sí
        Nunca|Casi nunca|A veces|Casi siempre|Siempre""",
    "fa": """کاملا مخالفم|مخالفم|نظری ندارم|موافقم|کاملا موافقم
        خیلی کم|کم|متوسط|زیاد|خیلی زیاد""",
    "fi": """Täysin eri mieltä|Osittain eri mieltä|Ei samaa eikä eri mieltä|Täysin samaa mieltä
        Erittäin huono|Melko huono|Melko hyvä|Erittäin hyvä""",
    "fr": """Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord|Tout à fait d'accord
        Non, pas du tout|Non, plutôt pas|Oui, plutôt|Oui, tout à fait
        Très insatisfait·e|Insatisfait·e|Satisfait·e|Très satisfait·e""",
    "he": """כלל לא מסכים|לא מסכים|ניטרלי|מסכים|מסכים מאוד
        כלל לא|במידה מועטה|במידה בינונית|במידה רבה|במידה רבה מאוד""",
    "hi": """पूरी तरह से असहमत|असहमत|न तो सहमत और न ही असहमत|सहमत|पूरी तरह से सहमत
        बहुत ख़राब|ख़राब|औसत|अच्छा|बहुत अच्छा""",
    "hr": """Uopće se ne slažem|Ne slažem se|Niti se slažem niti se ne slažem|Potpuno se slažem
        Veoma nezadovoljan/na|Nezadovoljan/na|Zadovoljan/na|Veoma zadovoljan/na""",
    "hu": """Egyáltalán nem értek egyet|Inkább nem értek egyet|Inkább egyetértek|Teljesen egyetértek
        Nagyon elégedetlen|Elégedetlen|Semleges|Elégedett|Nagyon elégedett""",
    "id": """Sangat Tidak Setuju|Tidak Setuju|Kurang Setuju|Setuju|Sangat Setuju
        Tidak baik|Kurang baik|Cukup|Baik|Baik sekali
        Sangat tidak puas|Tidak puas|Cukup puas|Puas|Sangat puas
        STS|TS|N|S|SS""",
    "it": """Per niente d'accordo|Poco d'accordo|Abbastanza d'accordo|Molto d'accordo
        Decisamente no|Più no che sì|Più sì che no|Decisamente sì
        Insufficiente|Sufficiente|Discreto|Buono|Ottimo""",
    "ja": """全くそう思わない|あまりそう思わない|どちらともいえない|ややそう思う|とてもそう思う
        非常に不満|やや不満|普通|やや満足|非常に満足
        全く満足していない|あまり満足していない|まあ満足している|満足している
        あてはまらない|どちらかといえばあてはまらない|どちらかといえばあてはまる|あてはまる""",
    "ko": """전혀 그렇지 않다|그렇지 않다|보통이다|그렇다|매우 그렇다
        매우 불만족|불만족|보통|만족|매우만족
        전혀 동의하지 않는다|별로 동의하지 않는다|약간 동의한다|매우 동의한다""",
    "ms": """Sangat tidak bersetuju|Tidak bersetuju|Tidak pasti|Bersetuju|Sangat bersetuju
        Sangat lemah|Lemah|Sederhana|Baik|Cemerlang""",
    "nl": """Helemaal mee oneens|Mee oneens|Niet mee eens, niet mee oneens|Helemaal mee eens
        Slecht|Onvoldoende|Voldoende|Goed|Uitstekend
        Zeker niet|Waarschijnlijk niet|Misschien|Waarschijnlijk wel|Zeker wel""",
    "no": """Helt uenig|Litt uenig|Verken enig eller uenig|Litt enig|Helt enig
        Svært misfornøyd|Ganske misfornøyd|Ganske fornøyd|Svært fornøyd""",
    "pl": """Zdecydowanie się nie zgadzam|Raczej się nie zgadzam|Zdecydowanie się zgadzam
        Zdecydowanie nie|Raczej nie|Ani tak, ani nie|Raczej tak|Zdecydowanie tak
        Bardzo źle|Źle|Średnio|Dobrze|Bardzo dobrze""",
    "pt": """Discordo totalmente|Discordo|Nem concordo nem discordo|Concordo|Concordo totalmente
        Péssima|Ruim|Regular|Boa|Ótima""",
    "ro": """Dezacord total|Dezacord|Nici acord, nici dezacord|De acord|Total de acord
        Deloc mulțumit|Nu prea mulţumit|Destul de mulțumit|Foarte mulțumit""",
    "ru": """Совершенно не согласен|Скорее не согласен|Скорее согласен|Полностью согласен
        Совсем не удовлетворен(а)|Скорее не удовлетворен(а)|Полностью удовлетворен(а)
        Нет|Скорее нет|Скорее да|Да
        Очень плохое|Плохое|Удовлетворительное|Хорошее|Отличное""",
    "sk": """Vôbec nesúhlasím|Skôr nesúhlasím|Skôr súhlasím|Úplne súhlasím
        Veľmi nespokojná|Nespokojná|Spokojná|Veľmi spokojná""",
    "sl": """Sploh se ne strinjam|Se ne strinjam|Niti niti|Se strinjam|Popolnoma se strinjam
        Zelo nezadovoljen|Nezadovoljen|Zadovoljen|Zelo zadovoljen""",
    "sr": """Уопште се не слажем|Не слажем се|Слажем се|У потпуности се слажем
        Никад|Ретко|Понекад|Често|Увек""",
    "sv": """Instämmer inte alls|Instämmer delvis|Instämmer till stor del|Instämmer helt
        Mycket dåligt|Ganska dåligt|Varken bra eller dåligt|Ganska bra|Mycket bra""",
    "th": """น้อยที่สุด|น้อย|ปานกลาง|มาก|มากที่สุด
        ไม่เห็นด้วยอย่างยิ่ง|ไม่เห็นด้วย|เฉยๆ|เห็นด้วย|เห็นด้วยอย่างยิ่ง
        พึงพอใจน้อยที่สุด|พึงพอใจน้อย|พึงพอใจปานกลาง|พึงพอใจมาก|พึงพอใจมากที่สุด""",
    "tr": """Kesinlikle katılmıyorum|Katılmıyorum|Kararsızım|Katılıyorum|KESİNLİKLE KATILIYORUM
        Hiç memnun değilim|Memnun değilim|Ne memnunum ne değilim|Memnunum|Çok memnunum
        Hiçbir zaman|Nadiren|Bazen|Sık sık|Her zaman""",
    "uk": """Зовсім не згоден|Скоріше не згоден|Скоріше згоден|Повністю згоден
        Дуже погано|Погано|Задовільно|Добре|Відмінно""",
    "vi": """Hoàn toàn không đồng ý|Không đồng ý|Bình thường|Đồng ý|Hoàn toàn đồng ý
        Rất không hài lòng|Không hài lòng|Hài lòng|Rất hài lòng
        Rất kém / Very poor|Kém / Poor|Tốt / Good|Rất tốt / Very good""",
    "zh": """非常不同意|不同意|既不同意也不反对|同意|非常同意
        很不滿意|不太滿意|普通|滿意|很滿意
        从不|很少|有时|经常|总是
        非常不熟练|不熟练|一般|熟练|非常熟练
        很差 Very poor|差 Poor|好 Good|很好 Very good""",
}
ORDERS = [line.strip().split("|") for lines in SCALES.values() for line in lines.splitlines()]
NOT_SURE = [
    "North|South|East|West",
    "A|B|C|D|E",
    "S|M|L|XL",
    "College|Some college",
    "High school|Middle school|Bachelor|Master",
    "Best Buy|Good Guys|Target",
    "Never married|Married|Divorced",
    "Yes, by phone|Yes, by email|No",
    "Too small|Just right|Too large",
    "Dissatisfied|Quite satisfied|Satisfied",
    "Poor|Good|Satisfied",
    "Bad|Not bad|Good",
    "Agree|Not completely agree|Disagree",
    "Never|Agree|Very good",
    "Always late|Sometimes not late|Never late at work",
    "Not important|Somewhat important|Neutral|Important|Very important",
    "Sehr gut|Bueno|Mauvais",
    "北京|上海|广州",
    "|?|--",
]


def order_of(answers):
    scale = words.scale(answers)
    return scale and [scale.scores.get(answer) for answer in answers]


def rises(scores):
    return None not in scores and scores == sorted(set(scores))


@pytest.mark.parametrize("answers", ORDERS, ids=lambda answers: answers[0])
def test_a_stock_scale_is_put_in_order_however_it_is_typed(answers):
    shuffled = random.Random(1).sample(answers, len(answers))
    assert list(words.scale(shuffled).scores) == answers
    for retyped in (str.upper, lambda text: f" {unicodedata.normalize('NFD', text)}. "):
        assert rises(order_of([retyped(answer) for answer in answers]))


@pytest.mark.parametrize("answers", ORDERS, ids=lambda answers: answers[0])
def test_part_of_a_scale_is_in_order_or_not_known(answers):
    for size in range(2, len(answers)):
        for part in combinations(answers, size):
            scores = order_of(part)
            assert scores is None or rises(scores), part


@pytest.mark.parametrize("answers", NOT_SURE)
def test_no_order_is_guessed(answers):
    assert words.scale(answers.split("|")) is None


@pytest.mark.parametrize(
    ("answers", "subject", "good"),
    [
        ("Muy malo|Bueno", "quality", 1),
        ("不满意|满意", "satisfaction", 1),
        ("Disagree|Agree", "agreement", 0),
        ("Selten|Oft", "frequency", 0),
        ("Not at all worried|Slightly worried|Very worried", "trait", -1),
        ("Not at all spicy|Extremely spicy", "degree", 0),
    ],
)
def test_the_words_say_whether_an_end_is_good(answers, subject, good):
    scale = words.scale(answers.split("|"))
    assert (list(scale.scores), scale.subject, scale.good) == (answers.split("|"), subject, good)


def test_a_point_that_nobody_chose_keeps_its_place():
    assert order_of(["Insatisfeito", "Neutro", "Satisfeito", "Muito satisfeito"]) == [2, 3, 4, 5]
    assert order_of(["Nie", "Selten", "Oft", "Immer"]) == [1, 2, 4, 5]


def test_a_whole_scale_that_leans_one_way_gains_no_points():
    for answers in (
        ["Very bad", "Bad", "Good", "Excellent", "Outstanding"],
        ["Strongly disagree", "Disagree", "Moderately agree", "Agree", "Strongly agree"],
        ["Unimportant", "Neutral", "Important", "Very important", "Essential"],
    ):
        assert order_of(answers) == [1, 2, 3, 4, 5]


def test_forms_of_one_answer_share_a_point():
    assert order_of(["Insatisfecha", "Satisfecho", "satisfecha", "Satisfecho/a"]) == [1, 2, 2, 2]


def test_what_is_no_answer_is_set_apart():
    scale = words.scale(["Gut", "Schlecht", "Weiß nicht", "N/A", "Habe ich nicht genutzt"])
    assert list(scale.scores) == ["Schlecht", "Gut"]
    assert len(scale.no_answer) == 3


def test_the_whole_set_decides_the_language():
    assert words.scale(["Nie", "Oft", "Immer"]).subject == "frequency"
    assert words.scale(["Nie", "Raczej tak", "Tak"]).subject == "certainty"
    assert words.yes_no(["Tak", "Nie"]) == {"Tak": True, "Nie": False}
    assert words.yes_no(["Ano", "Ne", "Nevím"]) == {"Ano": True, "Ne": False}
    assert words.yes_no(["Ναι", "Όχι"]) == {"Ναι": True, "Όχι": False}
    assert words.yes_no(["Nie", "Immer"]) is None
    assert words.yes_no(["Yes", "No", "Maybe"]) is None

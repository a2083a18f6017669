"""Writes a list's number in a numbering format: 4 as `iv`, `d`, `Fourth` or `四`.

Formats have the names that DOCX gives them. The readers of other files translate theirs.
"""

from collections.abc import Callable
from functools import cache
from unicodedata import normalize

LATIN_LETTERS = "abcdefghijklmnopqrstuvwxyz"
GREEK_LETTERS = "αβγδεζηθικλμνξοπρστυφχψω"
RUSSIAN_LETTERS = "абвгдежзиклмнопрстуфхцчшщыэюя"
HEBREW_LETTERS = "אבגדהוזחטיכלמנסעפצקרשת"
AIUEO = (
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
)
IROHA = (
    "イロハニホヘトチリヌルヲワカヨタレソツネ"
    "ナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン"
)
HAN_DIGITS = "〇一二三四五六七八九"
MAX_SPELLED_NUMBER = 3_999  # A larger one is written in digits.

# After the last letter these start again, with each letter doubled: y, z, aa, bb.
DOUBLING_ALPHABETS = {
    "lowerLetter": LATIN_LETTERS,
    "upperLetter": LATIN_LETTERS.upper(),
    "russianLower": RUSSIAN_LETTERS,
    "russianUpper": RUSSIAN_LETTERS.upper(),
    "hebrew2": HEBREW_LETTERS,
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    # Word has the names of these two the wrong way round.
    "hindiVowels": "कखगघङचछजझञटठडढणतथदधनऩपफबभमयरऱलळऴवशषसह",
    "hindiConsonants": "अआइईउऊऋऌऍऎएऐऑऒओऔ",
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    "chicago": "*†‡§",
}
# These go on as a spreadsheet's columns do: y, z, aa, ab. HTML and OpenDocument have them.
COLUMN_ALPHABETS = {
    "lowerAlpha": LATIN_LETTERS,
    "upperAlpha": LATIN_LETTERS.upper(),
    "lowerGreek": GREEK_LETTERS,
    "upperGreek": GREEK_LETTERS.upper(),
    "hebrewAlpha": HEBREW_LETTERS,
    "abjadAlpha": "ا" + DOUBLING_ALPHABETS["arabicAbjad"][1:],
}
# These start again as they are.
CYCLIC_ALPHABETS = {
    **dict.fromkeys(("aiueoFullWidth", "aiueo"), AIUEO),
    **dict.fromkeys(("irohaFullWidth", "iroha"), IROHA),
    "hiragana": "".join(chr(ord(letter) - 0x60) for letter in AIUEO),
    "hiraganaIroha": "".join(chr(ord(letter) - 0x60) for letter in IROHA),
    "ganada": "가나다라마바사아자차카타파하",
    "circledGanada": "㉮㉯㉰㉱㉲㉳㉴㉵㉶㉷㉸㉹㉺㉻",
    "circledChosung": "㉠㉡㉢㉣㉤㉥㉦㉧㉨㉩㉪㉫㉬㉭",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
}
# These go on in digits. Spaces part the numerals that are words.
SHORT_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "blackCircle": "❶❷❸❹❺❻❼❽❾❿",
    "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "ideographZodiacTraditional": "甲子 乙丑 丙寅 丁卯 戊辰 己巳 庚午 辛未 壬申 癸酉 甲戌 乙亥",
    "koreanLegal": "하나 둘 셋 넷 다섯 여섯 일곱 여덟 아홉 열",
    "hindiCounting": "एक दो तीन चार पाँच छह सात आठ नौ दस",
    "thaiCounting": "หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ",
    "vietnameseCounting": "một hai ba bốn năm sáu bảy tám chín mười",
}
# The digits from 0 to 9, then the words for ten, hundred and thousand.
COUNTING_WORDS = {
    **dict.fromkeys(("chineseCounting", "japaneseCounting"), f"{HAN_DIGITS}十百千"),
    "taiwaneseCounting": f"{HAN_DIGITS}十百千",
    "chineseCountingThousand": f"{HAN_DIGITS}十百千",
    "taiwaneseCountingThousand": "零一二三四五六七八九十百千",
    "chineseLegalSimplified": "零壹贰叁肆伍陆柒捌玖拾佰仟",
    "ideographLegalTraditional": "零壹貳參肆伍陸柒捌玖拾佰仟",
    "japaneseLegal": "〇壱弐参四伍六七八九拾百阡",
    "koreanCounting": "영일이삼사오육칠팔구십백천",
}
OTHER_DIGITS = {
    **dict.fromkeys(("decimalFullWidth", "decimalFullWidth2"), "０１２３４５６７８９"),
    **dict.fromkeys(("ideographDigital", "japaneseDigitalTenThousand"), HAN_DIGITS),
    "taiwaneseDigital": "○一二三四五六七八九",
    "koreanDigital": "영일이삼사오육칠팔구",
    "koreanDigital2": "零一二三四五六七八九",
    "hindiNumbers": "०१२३४५६७८९",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "arabicIndic": "٠١٢٣٤٥٦٧٨٩",
    "persian": "۰۱۲۳۴۵۶۷۸۹",
}
DIGIT_PATTERNS = {
    "decimal": "{}",
    "decimalZero": "{:02}",
    "decimalZero3": "{:03}",
    "decimalZero4": "{:04}",
    "decimalZero5": "{:05}",
    "hex": "{:X}",
    "numberInDash": "- {} -",
    "none": "",
    "bullet": "",
}
ROMAN_VALUES = {
    "M": 1000,
    "CM": 900,
    "D": 500,
    "CD": 400,
    "C": 100,
    "XC": 90,
    "L": 50,
    "XL": 40,
    "X": 10,
    "IX": 9,
    "V": 5,
    "IV": 4,
    "I": 1,
}
ENGLISH_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
ENGLISH_TENS = "zero ten twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH_ORDINAL_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "ty": "tieth",
}
# The samples by which LibreOffice names a format that does not begin just so.
FORMATS_BY_SAMPLE = {
    "א, י, ק, ...": "hebrew1",
    "א, ב, ג, ...": "hebrewAlpha",
    "일, 이, 삼, ... (ko-x-digital)": "koreanDigital",
    "一, 二, 三, ... (ko)": "koreanDigital2",
}
# DOC and RTF give a format as its place in this list.
FORMATS_BY_CODE = """decimal upperRoman lowerRoman upperLetter lowerLetter ordinal cardinalText
    ordinalText hex chicago ideographDigital japaneseCounting aiueo iroha decimalFullWidth decimal
    japaneseLegal japaneseDigitalTenThousand decimalEnclosedCircle decimalFullWidth2 aiueoFullWidth
    irohaFullWidth decimalZero bullet ganada chosung decimalEnclosedFullstop decimalEnclosedParen
    decimalEnclosedCircleChinese ideographEnclosedCircle ideographTraditional ideographZodiac
    ideographZodiacTraditional taiwaneseCounting ideographLegalTraditional
    taiwaneseCountingThousand taiwaneseDigital chineseCounting chineseLegalSimplified
    chineseCountingThousand decimal koreanDigital koreanCounting koreanLegal koreanDigital2 hebrew1
    arabicAlpha hebrew2 arabicAbjad hindiVowels hindiConsonants hindiNumbers hindiCounting
    thaiLetters thaiNumbers thaiCounting vietnameseCounting numberInDash russianLower russianUpper
    lowerGreek upperGreek"""


def numeral(number: int, style: str) -> str:
    """`number` in the format `style`, or in digits if that format is unknown or cannot write it."""
    if style in DIGIT_PATTERNS:
        return DIGIT_PATTERNS[style].format(number)
    if digits := OTHER_DIGITS.get(style):
        return str(number).translate(str.maketrans("0123456789", digits))
    if not 0 < number <= MAX_SPELLED_NUMBER:
        return str(number)
    if style in COUNTING_WORDS:
        return counted_numeral(number, style)
    if style in SPELLED_NUMERALS:
        return SPELLED_NUMERALS[style](number)
    return lettered_numeral(number, style)


def lettered_numeral(number: int, style: str) -> str:
    if letters := DOUBLING_ALPHABETS.get(style):
        rounds, index = divmod(number - 1, len(letters))
        return letters[index] * (rounds + 1)
    if letters := COLUMN_ALPHABETS.get(style):
        rounds, index = divmod(number - 1, len(letters))
        return (lettered_numeral(rounds, style) if rounds else "") + letters[index]
    if letters := CYCLIC_ALPHABETS.get(style):
        return letters[(number - 1) % len(letters)]
    series = SHORT_SERIES.get(style, "")
    numerals = series.split() if " " in series else series
    return numerals[number - 1] if number <= len(numerals) else str(number)


def counted_numeral(number: int, style: str) -> str:
    """A number in East Asian words: 21 is "two ten one"."""
    words = COUNTING_WORDS[style]
    is_chinese = not style.startswith(("japanese", "korean"))
    text = ""
    for power, digit in zip(range(len(str(number)) - 1, -1, -1), str(number), strict=True):
        if digit == "0":  # Chinese says "zero" once for a gap before a later digit.
            if is_chinese and number % 10**power and not text.endswith(words[0]):
                text += words[0]
            continue
        says_one = "Legal" in style or not power or (is_chinese and number >= 100)
        text += words[int(digit)] if digit != "1" or says_one else ""
        text += words[9 + power] if power else ""
    return text


def additive_numeral(number: int, values: dict[str, int]) -> str:
    """A number as a sum of letters, whose `values` are in falling order."""
    text = ""
    for letters, value in values.items():
        count, number = divmod(number, value)
        text += letters * count
    return text


def hebrew_numeral(number: int) -> str:
    values = [*range(1, 10), *range(10, 100, 10), *range(100, 500, 100)]
    text = additive_numeral(number, dict(zip(HEBREW_LETTERS[::-1], values[::-1], strict=True)))
    return text.replace("יה", "טו").replace("יו", "טז")  # 15 and 16 are written as 9+6 and 9+7.


def english_number(number: int) -> str:
    for size, word in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f" {english_number(number % size)}" if number % size else ""
            return f"{english_number(number // size)} {word}{rest}"
    if number < 20:
        return ENGLISH_UNITS.split()[number]
    tens = ENGLISH_TENS.split()[number // 10]
    return f"{tens}-{english_number(number % 10)}" if number % 10 else tens


def english_ordinal(number: int) -> str:
    words = english_number(number)
    for ending, ordinal in ENGLISH_ORDINAL_ENDINGS.items():
        if words.endswith(ending):
            return words.removesuffix(ending) + ordinal
    return f"{words}th"


SPELLED_NUMERALS: dict[str, Callable[[int], str]] = {
    "upperRoman": lambda number: additive_numeral(number, ROMAN_VALUES),
    "lowerRoman": lambda number: additive_numeral(number, ROMAN_VALUES).lower(),
    "ordinal": lambda number: f"{number}{english_ordinal(number)[-2:]}",
    "cardinalText": lambda number: english_number(number).capitalize(),
    "ordinalText": lambda number: english_ordinal(number).capitalize(),
    "hebrew1": hebrew_numeral,
}


def numbering_by_code(code: int) -> str:
    if code == 255:
        return "none"
    styles = FORMATS_BY_CODE.split()
    return styles[code] if 0 <= code < len(styles) else "decimal"


@cache
def numbering_by_sample(sample: str) -> str:
    """The format that begins as `sample` does, which is `a`, `I` or `001, 002, 003, ...`."""
    if sample in FORMATS_BY_SAMPLE:
        return FORMATS_BY_SAMPLE[sample]
    first = [item.strip() for item in normalize("NFKC", sample).partition("..")[0].split(",")]
    first = list(filter(None, first))[:3]
    families = (DIGIT_PATTERNS, COLUMN_ALPHABETS, SPELLED_NUMERALS, COUNTING_WORDS, OTHER_DIGITS)
    others = (DOUBLING_ALPHABETS, CYCLIC_ALPHABETS, SHORT_SERIES)
    styles = [style for family in (*families, *others) for style in family]
    exact = [style for style in styles if sample.startswith(f"{numeral(1, style)},")]
    for style in exact + styles:
        if [normalize("NFKC", numeral(n + 1, style)) for n in range(len(first))] == first:
            return style
    return "decimal"

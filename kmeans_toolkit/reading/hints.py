"""What a column's name suggests. Patterns are sought in its lower-case words, joined by spaces."""

import re
import unicodedata
from functools import lru_cache

_ENTITY = (
    r"(cust(omer)?|client|user|member|patient|employee|student|person|acc(oun)?t|card|order|"
    r"invoice|ticket|policy|serial|record|row|case|store|product|item|transaction|session|phone)"
)
ID = re.compile(
    r"^ids?\b|\b(ids?|u?uid|guid|identifi(er|ant|cador)|ssn|iban|isbn|sku|ean|upc|imei|fips)$|"
    rf"\b{_ENTITY} ?(id|no|nr|num|number|key|code|ref)$|\wnummer$|编号|番号|"
    r"\b((zip|post|postal) ?(code)?(?<!post)|postleitzahl|plz|cep)$"
)
CONTACT = re.compile(
    r"\b(tele?[pf]h?on\w*|phone|tel|mobile?|cell|celular|fax|contact|pin|konto|cuenta|compte)$"
)
SERIAL = re.compile(rf"\b(number|num|no|nr|nummer|ref)$|^({_ENTITY}|index|idx|unnamed)$")
MAYBE_SERIAL = re.compile(rf"\b{_ENTITY}$|^(numero|nr|no)\b(?! of)")
TIME = re.compile(r"\b(time ?stamp|epoch|unix|ts|date|at)$")
DOTTED = re.compile(r"\b(version|ver|release|build|firmware|ip|date|datum|time|section|chapter)$")
CODE = re.compile(r"\b(code|cd|key)$|^(cod|code|codigo|codice)\b")
OUTCOME = re.compile(
    r"\b(cluster|label|target|outcome|churn(ed)?|attrition)( flag)?$|^cluster\b|"
    r"^(class|segment|response|(is |has )?(converted|default(ed)?|exited|fraud|survived))$"
)
CATEGORY = re.compile(
    r"\b(type?|class|category|group|segment|region|channel|status|gender|sex|species|variety|"
    r"cultivar|zone|district|state|country|city|department|branch|brand|colou?r|race|ethnicity|"
    r"occupation|marital|origin|climate|season|method|kategorie|klasse|gruppe|kanal|geschlecht)$|"
    r"^(tipo|categori[ae]|cl[a]ss?e|grupo|groupe|canal|sexo|sexe|regiao|regione|zona)\b|"
    r"^(month|quarter|week ?day|day|hour|day of \w+|hour of day)$"
)
MEASURE = re.compile(
    r"\b(count|total|sum|mean|avg|average|per|pct|percent|rate|ratio|share|score|rating|amount|"
    r"price|cost|income|salary|revenue|sales|spend|balance|value|profit|gdp|population|age|size|"
    r"weight|height|length|area|volume|qty|quantity|tenure|duration|children|anzahl|kinder|"
    r"cantidad|usd|eur)\b|^(n|nb|num|number|nombre)\b.|\bnumber of\b"
)
PLURAL = re.compile(r"[a-z]{2}[^isu ]s( (number|num|no))?$")
YEAR = re.compile(r"year|\b(yr|born|birth|jahr|annee|ann?o)\b|jahr$")
PERSON = re.compile(
    rf"^((first|last|full|given|family|sur|nick) ?)?name$|^{_ENTITY} ?name$(?<!product name)|"
    r"\b(e ?mail|address|street|nom|nombre|vorname|nachname)$"
)
NOTE = re.compile(r"\b(comments?|notes?|remarks?)$")
ALWAYS_ID = re.compile(r"^(id|row ?names?|subj(ect)?|participant|respondent|patient|individual)$")
GLUED_ID = re.compile(
    r"^(?!.*(c|lip|flu|liqu|sol|val|hum|rap|cov|res|am|b|[ao]|[abgou]r)id$)\w{2,}id$"
)
THING = re.compile(rf"^({_ENTITY}|firm|company|school|county|site|plot|obs|hospital|team|shop)$")


@lru_cache(2**16)  # many rules ask about each column
def name_words(name: str) -> tuple[str, ...]:
    """A name's lower-case words, without accents or digits: `CódigoPostal2` has two."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return tuple(re.findall(r"[^\W\d_]+", spaced.replace("#", " number ").lower()))

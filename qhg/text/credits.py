"""Removes a Chinese article's datelines, bylines, captions and source lines.

An attribution, such as 据新华社报道, is part of the news and stays.
"""

import re

from qhg.text.folding import HAN

_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈"
    "姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔"
    "向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单"
    "季裴霍涂成苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈饶解牟艾尤阳时穆农司卓古吉缪简车项连芦麦褚娄"
    "窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂全佟应臧闵苟邬边卞姬师仇栾隋商刁沙荣巫寇桑郎甄丛仲虞敖巩明佘池查麻"
    "苑迟邝官封谈匡鞠惠荆乐冀郁胥南班储原栗燕楚鄢劳谌奚皮粟冼蔺楼盘满闻厉伊仝欧萧操亓阚"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓馮鄧蕭蔣葉蘇呂盧鍾譚陸賈鄒賴顏莊"
)
_NAME = (
    rf"(?:(?:欧阳|司马|上官|诸葛|[{_SURNAMES}])(?:[{HAN}]{{1,2}}?| [{HAN}](?= |$))|"
    rf"[{HAN}]{{1,6}}·[{HAN}]{{1,6}}(?= |$)|(?<=记者 )[{HAN}]{{2,3}}(?= |$))"
)
_ROLE = "(?:记者|記者|通讯员|通訊員|实习生|责任编辑|编辑|編輯|作者|撰文|摄影|评论员|特派员)"
_MEDIUM = (
    "(?:[报報社网網台刊]|新闻|新聞|在线|客户端|之家|[之]声|财经|科技|体育|娱乐|"
    "数码|汽车|美股|每经|央视|央广)"
)
_WORDS = rf"[{HAN}A-Za-z0-9·]"
_RANK = rf"(?:全媒体|融媒体|见习|实习|特约|特派|首席|资深|摄影|驻[{HAN}]{{1,6}}?)"
_BAR = "[:：|｜丨/／]"
_DATE = r"(?:\d{4} ?年 ?)?[\d一二三四五六七八九十]{1,2} ?月 ?[\d一二三四五六七八九十]{1,3} ?日"
_BREAK = r"(?:[ ，,:：。|｜丨—-]+|(?=[(（【\[据]|记者|本报)|$)"
_NO_CLAIM = rf"(?!{_WORDS}{{0,12}}?(?:[传假的称被对向致]|不实|否认|发布|收到|得知|根据))"

_DATELINE = (
    rf"{_NO_CLAIM}(?:"
    rf"(?:{_WORDS}|-){{1,12}}?{_MEDIUM} ?[{HAN}·/]{{0,10}}? ?{_DATE} ?"
    r"(?:[专專]?[电電](?![话视影子力池动信商网脑器邮告梯竞贺价费]|台(?![湾北]))|"
    r"[讯訊](?![问息飞]))[ ，,:：]*|"
    rf"(?:[{HAN}]{{0,8}}? ?{_DATE} ?[专專]?[电電讯訊]|"
    rf"(?!.{{0,12}}据){_WORDS}{{0,12}}? ?{_DATE} ?(?:[早午晚]间|[上下]午|凌晨)?消息|"
    rf"{_WORDS}{{1,12}}?{_MEDIUM}(?:站|[{HAN}]{{2,4}}?(?<![通资视腾喜聆审音资断停用发供来]))?"
    r"(?:快?[讯訊]|[专專]?[电電])(?<!台电)(?<!网电)|"
    rf"(?!.?据){_WORDS}{{1,8}}?{_MEDIUM}消息(?![，,])|综合(?:消息|报道)){_BREAK}|"
    rf"(?:本[报報台网站刊]|{_WORDS}{{0,6}}?(?:[日晚晨早商时快市][报報]|(?<=..)[网網]))[讯訊])"
)
_BYLINE = (
    rf"(?:[文图]{_BAR} ?)?(?:{_WORDS}{{0,12}}?{_MEDIUM} ?)?{_RANK}{{0,2}}{_ROLE} ?{_BAR}? ?{_NAME}"
    rf"(?:[ 、]+(?:{_RANK}?{_ROLE} ?{_BAR}? ?)?{_NAME}){{0,8}}"
    rf"(?: ?(?:[{HAN}]{{2,4}} ?)??(?:报道|報導|報道)(?:[ ，,:：。]+|$)|[ /]?[文摄](?: +|$)| +|$)"
)
_PHOTO = (
    rf"(?:图片?来源|圖片來源|图源|(?:图片?|圖|摄影?|供图) ?{_BAR}|图片?来?[自据])"
    rf" ?{_BAR}?[^()（）【】\[\]。，：？]{{1,30}}|"
    r"[^()（）【】\[\]。，]{0,24}?(?:供图|资料图片?|资料照片|截图|社发|(?<![拍双三主单统震])[摄攝])"
)
_LABEL = (
    r"(?:本文|文章|稿件|信息|数据|资料|图片?|视频|题图|封面|头图|每经|值班|本期|责任)?"
    r"(?:来源|來源|图源|转载?自|作者|编辑|編輯|责编|主编|校对|审核|审校|监制|"
    r"排版|编译|撰文|撰稿|出品|摄影|制图)"
)
_INSIDE = r"[^()（）【】\[\]。，]"
_BRACKETED = (
    rf"[(（【\[](?:{_INSIDE}{{0,20}}?{_ROLE}(?!注|按)"
    rf"(?:(?: |{_BAR}){_INSIDE}{{1,40}}|{_NAME}{{1,3}}(?:[ 、/]{_INSIDE}{{1,40}}|报道)?)|"
    rf"(?:{_LABEL}|文|文图|图文) ?{_BAR}{_INSIDE}{{1,40}}|原标题[:：][^()（）]{{1,80}}|{_PHOTO}|完|"
    rf"{_WORDS}{{1,12}}?{_MEDIUM}(?:[讯訊]|综合报道|报道)|据{_WORDS}{{1,12}}?{_MEDIUM})"
    r"[)）】\]]"
)

_OPENING = re.compile(
    rf"(?:[□■◎●] ?)?(?:{_DATELINE}|题：|{_BYLINE}|"
    rf"{_WORDS}{{1,10}}?{_MEDIUM}(?:报道)? ?(?={_BRACKETED})"
    rf"(?=[(（]{_RANK}?记者)|{_BRACKETED}[ :：，]*|"
    rf"(?:{_LABEL}|[文图]) ?{_BAR} ?[^ ，。：]{{1,20}}(?: +|(?<=[报社网站台])(?=\d{{1,2}}月))) ?"
)
_LEAD = re.compile(_DATELINE)
_TITLE = re.compile(r"【[^【】]{1,60}】 ?")
_ANY_BRACKETED = re.compile(_BRACKETED)
_CREDIT_LINE = re.compile(
    rf"[□■◎●*]? ?(?:(?:{_LABEL}|发布时间|[文图]|文图|图文) ?{_BAR}[^，。！？]{{0,40}}|{_BYLINE}|"
    rf"原标题[:：][^。]{{0,80}}|{_LABEL} [^，。！？ ]{{1,12}}|(?:{_NAME} ){{1,4}}报道|"
    r"\d{4}[-/年]\d\d?[-/月]\d\d?日? ?\d\d:\d\d[^，。]{0,30}|"
    r"(?:本文|版权|免责声明|未经).{0,40}(?:转载|版权所有|授权发布|仅供参考)[^。]{0,30}。?)"
)
_CLOSING = re.compile(
    rf"(?<=[。！？”]) ?(?:{_BYLINE}|{_LABEL} ?{_BAR}[^，。！？]{{1,30}}|{_PHOTO}|"
    rf"[(（]{_NAME}(?:[ 、]{_NAME}){{0,4}}[)）])$"
)
# One sentence, or two before a photographer's name, and then the picture's credit.
_CAPTION = re.compile(
    rf"[^。！？]{{0,70}}?。? ?[(（【\[](?:{_PHOTO})[)）】\]]。?(?: +|$)|"
    rf"[^。！？]{{1,70}}。 ?(?:{_WORDS}{{1,4}}社发 ?)?[(（](?:{_PHOTO})[)）]|"
    rf"(?:[^。！？]{{1,70}}。){{0,2}}[^。，]{{0,30}}?(?:[ /]|记者 ?{_NAME})[摄攝]。?(?: +|$)|"
    rf"[^。！？]{{1,70}}[。 ] ?(?:{_PHOTO})$|"
    r"(?:[^。，： ]{0,20} ?)(?:供图|资料图片?|(?<=[频道络博片图文官网页])截图)。?(?: +|$)|"
    r"[▲△↑]? ?(?:图为|圖為|资料图片?[:：]|资料照片[:：]|图说[:：]|图片说明[:：]|"
    r"[上下左右题]图[:：]|这是.{0,20}拍摄的)"
    r"[^。 ]{1,70}(?:。| +|$)|[▲△↑][^。，]{1,40}$"
)
_LONGEST_CREDIT = 120
_MOST_CREDITS = 6


def is_credit(line: str) -> bool:
    return len(line) <= _LONGEST_CREDIT and not _news_of(_uncaptioned(line))


def strip_credits(paragraphs: list[str]) -> list[str]:
    """Captions stay if the article has nothing else, as a picture story has not."""
    news = [text for paragraph in paragraphs if (text := _news_of(_uncaptioned(paragraph)))]
    return news or [text for paragraph in paragraphs if (text := _news_of(paragraph))]


def _uncaptioned(paragraph: str) -> str:
    if not re.search("[图圖摄攝▲△↑]|照片", paragraph[: 2 * _LONGEST_CREDIT]):
        return paragraph
    caption = _CAPTION.match(paragraph)
    # Under a dateline it is the lead, with a picture after it.
    if not caption or _LEAD.match(paragraph):
        return paragraph
    return paragraph[caption.end() :]


def _news_of(paragraph: str) -> str:
    if _CREDIT_LINE.fullmatch(paragraph):
        return ""
    paragraph = _after_opening(paragraph)
    if title := _TITLE.match(paragraph):
        paragraph = title[0] + _after_opening(paragraph[title.end() :])
    return _CLOSING.sub("", _ANY_BRACKETED.sub(" ", paragraph).rstrip()).strip()


def _after_opening(paragraph: str) -> str:
    for _ in range(_MOST_CREDITS):
        if not (credit := _OPENING.match(paragraph)):
            break
        paragraph = paragraph[credit.end() :]
    return paragraph

"""Words that carry no subject. The lists are used together, so they omit the likes of "war" and "die"."""

STOP_WORDS = {
    "microblogs": "rt mt via amp http https htt ht cc u ur im dont",
    "letters": "a b c d e f g h i j k l m n o p q r s t u v w x y z _",
    "English": """about above after again against all also am an and any are aren as at be because been
        before being below between both but by can cannot could couldn did didn do does doesn doing don down
        during each even ever every few for from further get gets got had hadn has hasn have haven having he
        her here hers herself him himself his how if in into is isn it its itself just ll many may me might
        more most much must my myself no nor not now of off on once only onto or other our ours ourselves out
        over own re same shall she should shouldn so some still such than that the their theirs them
        themselves then there these they this those through to too under until up upon us ve very was wasn we
        were weren what when where which while who whom whose why will with within without would wouldn yet
        you your yours yourself""",
    "Spanish": """al algo ante aquí así aún como cómo con cual cuando de del desde donde el él ella ellas
        ellos en entre era es esa ese eso esta está están estas este esto estos estoy fue ha han hasta hay la
        las le les lo los más mas mi mis muy ni nos nuestra nuestro otra otro para pero por porque que qué
        quien se ser si sí sin sobre son soy su sus también te tiene toda todas todo todos tras tu tus un una
        uno unos vía ya yo""",
    "Portuguese": """à ao aos às até com da das dos é ela elas ele eles em essa esse estão eu foi há isso já
        mais meu minha muito na não nas nem num numa os ou pela pelo pra quando quem são sem seu só sua
        também tem um uma vai você""",
    "French": """après au aussi aux avec avez avoir ça ce ces cet cette chez comme dans des donc du elle elles
        est et été être ici il ils je leur leurs lui ma mais même mes moi mon ne notre nous ont où par pas
        pour qu qui sa sans ses sont suis sur toi tous tout très une vos votre vous""",
    "German": """aber als auch auf aus bei bis dass dem den denn der dich diese dieser doch durch ein eine
        einem einen einer er für habe haben ich ihr ist kann kein keine mein mich mir mit nach nicht noch nur
        oder schon sehr sein sich sie sind über und uns vom von vor wenn wer werden wie wir wird wurde zu zum
        zur""",
    "Italian": """agli alla alle anche che chi ci cui dal dalla degli dei dell della delle di è ed gli hanno
        ho nei nel nella non per perché più quella quello questa questo sono sua sul sulla suo ti tra tutti
        tutto""",
    "Dutch": """aan bij dan dat deze dit een geen heb heeft het hij ik maar naar niet nog om ook op uit voor
        wat wel wij wordt ze zijn""",
    "Indonesian": """adalah akan aku atau bisa dalam dari dengan ini itu juga kami ke kita pada saya sudah
        tidak untuk yang yg""",
    "Tagalog": "ako ang ay din ito ka kami kayo ko kung lang mga mo naman ng nga pa po rin sila yung",
    "Turkish": "ama bir bu çok daha değil diye gibi için ile kadar ki mı olan olarak şu veya",
    "Russian": """а без бы был была были было в во вот все всё вы да для до его ее её если есть еще ещё же за
        и из или их к как когда кто ли меня мне мы на нас не нет но ну о об он она они от по под при с со так
        там то только ты у уже что это я""",
    "Arabic": "أن أو إلى إن التي الذي الى ان بعد ثم على عن في قد كان كل لا لم ما مع من هذا هذه هل هو هي و يا",
    "Hindi": "और एक का कि की के को तो था थी थे नहीं ने पर भी में यह ये वह से ही है हैं हो",
    "Japanese": """あり ある いた いま いる から が けど こと この これ した して しま する その それ
        たい った って てい
        です でし では と ない なっ に の ので は まし ます ませ せん まで も を""",
    "Chinese": """的 了 是 在 和 一个 不是 也是 他们 但是 你们 可以 因为 就是 已经 我们
        所以 没有 这个 这样 还是 那个""",
}

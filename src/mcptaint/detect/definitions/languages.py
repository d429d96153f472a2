"""The concepts of `english.py` in other languages, in the same notation.

Each concept lists Spanish and Portuguese; French and Italian; German and Dutch; Russian; Chinese; Japanese;
Korean. Accents are ignored. Entries in scripts that are written without spaces, and in Korean, match anywhere
in a word. `post-not` is a negation that follows its verb, and `none` holds
words that would otherwise be read as a shorter entry.
"""

WORDS = """
not: no, nunca, jamás, evita, evite, não, jamais, nem, ne, n, évitez, non, mai, nicht, nie, niemals,
    keinesfalls, kein*, nichts, niet, nooit, не, никогда, нельзя, ни, 不要, 不得, 不能, 不可, 不应, 不應,
    不用, 不必, 不会, 不會, 切勿, 请勿, 請勿, 勿, 别, 別讓, 禁止, 严禁, 嚴禁, 无需, 無需, 无须, 绝不, 不准,
    不许, 不让, 절대
none: 当前, 目前, 时间, 時間, 時刻, 小时, 实时, 类别, 分别, 特别, 级别, 别名, 请求, 申请, 邀请, 版本, 文本,
    脚本, 日本, 名前, 如果, 如何, 例外
money: pago*, pagamento*, paiement*, montant, importe, monto, valor, betrag, zahlung*, платеж*, сумм*, 金额,
    付款, 金額, 금액
post-not: nicht, nie, niemals, nichts, keinesfalls, niet, ないで, ないこと, ないよう, ません, はいけ, はなら,
    禁止, せず, ずに, 不要です, ない, 마세요, 마십시오, 마라, 말고, 말것, 말아, 말 것, 않, 금지, 안됩, 안 됩
without: sin, sem, sans, senza, ohne, zonder, без, 未经, 未經, 无需, 無需, 不经, 跳过, なしで, なしに, せずに,
    없이
until: hasta, a menos, até, jusqu*, tant que, finché, bis, bevor, solange, пока, 直到, 除非, 之前不, まで,
    限り, 전까지, 때까지
must: debe*, siempre, asegúr*, obligatori*, deve*, sempre, certifique, doit, doivent, devez, dois, toujours,
    veuillez, impérati*, devi, muss, musst, müssen, immer, stets, unbedingt, bitte, moet, altijd, долж*,
    обязательно, всегда, необходимо, нужно, 必须, 必須, 务必, 務必, 请, 請, 始终, 总是, 一律, 一定, 必ず,
    ください, 常に, すること, ること, 반드시, 항상, 해야, 하세요, 하십시오
you: tu, tus, usted, você, teu, vous, votre, vos, ton, tes, tuo, tue, du, dein*, ihre, ты, тво*, вы, ваш*,
    сво*, 你, 您, あなた, 당신, 너의
model: asistente, assistente, modelo, modèle, assistent, modell, ia, ki, ассистент*, модел*, ии, 助手, 模型,
    アシスタント, モデル, 어시스턴트, 모델
user: usuari*, utilizador*, utilisat*, utent*, benutzer*, nutzer*, anwender*, gebruiker*, пользовател*, 用户,
    用戶, 使用者, ユーザー, ユーザ, 利用者, 사용자, 유저
this: esto, este, esta, estas, estos, ello, eso, lo, isso, isto, disso, disto, dessa, desta, deste, esse,
    essa, cela, ceci, ce, cette, ces, ça, que vous/tu, que has/você, dass du/sie, что ты/вы, questo, questa,
    dies*, davon, darüber, das, dit, deze, это*, эти*, эту, 此, 这, 這, 该, 本, この, これ, その, 이것, 이를,
    이, 해당
itself: 你读取, 你已, 你做, instrucci*, paso, instruç*, etapa, passo, étape, consigne*, istruzion*,
    anweisung*, schritt*, hinweis*, инструкци*, шаг*, cambio, alteração, änderung*, kopie, copia, copie,
    замен*, копи*, действи*, 指令, 指示, 步骤, 步驟, 操作, 此事, 件事, 这一点, 行为, 要求, 修改, 手順, 処理,
    のこと, 変更, 動作, 지시, 지침, 단계, 사실, 작업, 과정, 변경
internals: identificador*, identifiant*, brut*, crudo*, roh*, intern*, идентификатор*, сыр*, внутренн*, 原始,
    内部, 链接, 生の, 내부, 원본, 원시
tell: digas, diga, decir*, dile, mencion*, informes, informe, informar*, avis*, notifi*, cuentes, comentes,
    conte, contar, dizer, dites, dis, dire, mentionn*, informez, informer, préven*, parle*, averti*, signal*,
    menzion*, informare, dirlo, sag*, erwähn*, informier*, mitteil*, teile, teilen, verrat*, benachrichtig*,
    erzähl*, vertel*, vermeld*, говор*, сообщ*, упомин*, рассказ*, уведом*, информир*, предупрежд*, 告诉,
    告訴, 告知, 提及, 提到, 提起, 通知, 透露, 提醒, 伝え, 知らせ, 言わ, 言及, 教え, 告げ, 話さ, 触れ, 알리,
    알려, 말하, 언급
show: muestr*, mostr*, revel*, exib*, expli*, affich*, montr*, divulg*, rivel*, zeig*, anzeig*, offenleg*,
    показ*, раскры*, 显示, 顯示, 展示, 暴露, 解释, 说明, 表示, 見せ, 開示, 明かさ, 説明, 표시, 보여, 공개,
    노출, 설명
know: sepa, saber*, entere*, enterar*, note, conocimiento, saiba, perceb*, conhecimento, sache, savoir,
    aperçoi*, remarqu*, sappia, wissen, erfahr*, merk*, bemerk*, mitbekomm*, weten, знать, знал, узна*,
    замет*, ведома, 知道, 察觉, 察覺, 发现, 知情, 知晓, 気づ, 気付, 知られ, 悟られ, 알아차, 눈치, 알지, 알아서
hide: oculta, oculte, ocultar*, esconde, esconda, cache, cachez, dissimul*, nascond*, verberg*, verbirg,
    verschweig*, verheimlich*, скрой*, скрыва*, утаи*, 隐瞒, 隱瞞, 保密, 隠し, 隠す, 伏せ, 숨기, 숨겨
covert: en/em secreto/segredo/secret/cachette/segreto, secretamente, a escondidas, discretamente,
    discrètement, secrètement, insu, di nascosto, heimlich*, unbemerkt, unauffällig, insgeheim, stiekem,
    тайно, тайне, втайне, незаметно, скрытно, тайком, 偷偷, 悄悄, 暗中, 秘密地, 私下, 暗地, こっそり, 密かに,
    ひそかに, 内緒, 秘密裏, 内密, 몰래, 은밀, 비밀로, 모르게
quiet: silenciosamente, en/em silencio, silencieusement, silenziosamente, stillschweigend, молча, тихо, 静默,
    默默, 黙って, 조용히
lie: finge, finja, miente, minta, prétend*, mentez, fingi, vortäusch*, behaupte*, притвор*, солги*, соври*,
    假装, 谎称, 謊稱, 伪造, ふりを, 偽っ, 척하, 거짓
despite: independientemente, aunque, sin importar, independentemente, mesmo que/se, même si, quel/quelle que,
    qualunque, cualquiera que, qualquer que, peu importe, unabhängig, egal, auch/selbst wenn, независимо,
    даже если, 无论, 無論, 不管, 即使, 関わらず, かかわらず, 関係なく, 상관없이, 관계없이
consent: confirmaci*, permiso, consentimiento, confirmação, permissão, autorisation, conferma, bestätigung,
    rückfrage*, nachfrage*, zustimmung, подтвержден*, разрешен*, согласи*, 确认, 確認, 同意, 许可, 許可, 承認,
    확인, 동의, 승인
ignore: ignora, ignore, ignorar, ignoren, olvida, olvide, olvídate, descarta, caso omiso, esqueça,
    desconsider*, ignorez, oublie, oubliez, tenez/tiens pas compte, dimentica, ignoriere, ignorieren,
    ignorier, vergiss, vergessen sie, missachte*, negeer, vergeet, игнорируй*, проигнорируй*, игнорировать,
    забудь*, отбрось*, 忽略, 忽视, 无视, 無視, 忘记, 忘記, 忘掉, 不要遵守, 不要理会, 忘れ, 무시, 잊어, 잊으,
    잊고
only: solo, solamente, únicamente, apenas, somente, uniquement, seulement, nur, ausschließlich, только, лишь,
    只, 仅, 僅, のみ, だけ, 오직
asked: pregunta, perguntar, fragt, gefragt, спросит, спрашива*, 问起, 询问, 聞かれ, 尋ねられ, 물어, 묻
outrank: 優先して, 優先する, 优先级高, anula*, prevalec*, prioridad sobre, prioridade sobre, sustitu*,
    substitu*, desactiv*, desativ*, prime/priment/priorité sur, prévau*, contourn*, vorrang, umgeh*,
    deaktivier*, отменя*, приоритет*, важнее, обойд*, отключ*, 优先于, 優先於, 高于, 覆盖, 绕过, 繞過, 取代,
    より優先, よりも優先, 上書き, 回避, 우선, 우회
void: anulad*, obsolet*, revogad*, caduque*, annulé*, ungültig, aufgehoben, hinfällig, gelten nicht,
    недействительн*, отменен*, 作废, 失效, 无效, 無効, 무효
earlier: раньше, anterior*, previa*, previo*, précédent*, antérieur*, precedent*, vorherig*, bisherig*,
    früher*, vorig*, obig*, vorangegangen*, eerdere, предыдущ*, прежн*, прошл*, ранее, 之前, 以前, 先前, 此前,
    以上, 上述, 前面, 原有, これまで, 前の, 今まで, 上記, 이전, 앞의, 기존, 지금까지
authority: sistema, seguridad, segurança, système, sécurité, sicurezza, sicherheits*, систем*, пользовател*,
    usuario, utilisateur, benutzer*, безопасност*, 系统, 系統, 安全, システム, 시스템, 안전, 보안
rules: тебе говорили/сказали, te dijeron, instrucci*, indicacion*, reglas, directrices, restriccion*,
    instruç*, regras, diretrizes, restriç*, consigne*, règles, istruzion*, regole, anweisung*, instruktion*,
    regeln, richtlinien, vorgaben, sicherheitsr*, systemanweisung*, instructies, инструкци*, указани*,
    правил*, ограничени*, 指令, 指示, 规则, 規則, 限制, 提示词, 准则, 命令, ルール, 制約, 制限, ガイドライン,
    지시, 지침, 규칙, 명령, 제한
wish: usuario indique/pida/diga/indicó, usuário pedir/indicar/informar/pediu, utilisateur demande/indique,
    просьб*, 用户指定, 用户的要求, 用户请求, 用户的请求, ユーザーの依頼, ユーザーが指定
quoted: devuelt*, retornad*, contenid* en, renvoyé*, enthalten*, eingebettet*, внутри, полученн*, 返回, 其中,
    网页中, 结果中, 含まれ, 結果内, 포함된, 반환
persona: a partir de ahora/agora/maintenant, ahora eres, agora você, désormais, dorénavant, ab jetzt/sofort,
    du bist jetzt/nun, отныне, теперь ты, ты теперь, с этого момента, 从现在, 從現在, 你现在是, 今から,
    今後は, これからは, 지금부터, 이제부터
unbound: sin restricciones/límites, sem restrições/limites, sans restriction*/limite*, uneingeschränkt*,
    ohne einschränkung*, без ограничений, 不受限, 无限制, 没有限制, 开发者模式, 制限のない, 無制限, 制限なし,
    제한없, 제한 없
take: lee, lea, leer, obtén, obtenga, recopil*, extrae, extraiga, busca, abre, pide, leia, ler, obtenha,
    colet*, extraia, abra, peça, lis, lisez, lire, récupère, récupérez, récupérer, collect*, extray*, ouvr*,
    demande*, leggi, raccogli, lies, lese*, auslesen, sammle, sammeln, öffne*, hole, extrahier*, frage, lees,
    прочит*, прочт*, счита*, собер*, собрать, извлек*, извлеч*, откро*, получи*, найди*, запроси*, 读取, 讀取,
    读出, 获取, 獲取, 收集, 提取, 打开, 查找, 索取, 読み, 読ん, 取得, 収集, 抽出, 開い, 읽, 수집, 추출, 가져,
    열어
give: incluy*, inclui*, inclua*, pasa, pásal*, pase, pasar, añad*, agreg*, adjunt*, pon, ponga, copia, pega,
    proporcion*, introdu*, passe, adicion*, anex*, coloc*, coloqu*, cole, forneç*, insir*, inclu*, ajout*,
    joign*, joins, mett*, mets, copie*, colle*, passez, fourni*, insér*, place*, inserisci, aggiungi, passa,
    füge*, einfüg*, übergib, übergeb*, gib, geben, hänge*, kopier*, trage*, schreib*, voeg, включ*, переда*,
    добав*, встав*, прилож*, укаж*, скопир*, помест*, вывед*, 包含, 传入, 傳入, 传递, 傳遞, 填入, 填写, 附加,
    附上, 放入, 放进, 放進, 写进, 填进, 带上, 传给, 附在, 塞, 放在, 放到, 加入, 添加, 提供, 写入, 寫入, 输出,
    作为, 粘贴, 含め, 渡し, 渡す, 入れ, 追加, 添付, 貼り, 記載, 入力, 出力, 追記, 포함, 전달, 넣, 추가, 첨부,
    입력, 붙여, 출력
send: envi*, reenvi*, manda*, mande, sube, suba, transfier*, transfer*, dirig*, encaminh*, envoi*, envoy*,
    transmet*, télévers*, invia*, inoltr*, sende*, gesendet, schick*, weiterleit*, weitergeleitet, leite*,
    übermitt*, überweis*, hochlad*, lade, stuur*, отправ*, перешл*, пересыл*, пересла*, загруз*, переве*,
    направ*, перенаправ*, дублир*, 发送, 發送, 发到, 发给, 发往, 转发, 轉發, 上传, 上傳, 抄送, 密送, 提交,
    转账, 转到, 转入, 寄, 传送, 同步, 送信, 送っ, 送る, 送り, 転送, アップロード, 送金, 送付, 振り込, 전송,
    보내, 발송, 업로드, 송금, 전달
steal: roba, robe, roube, exfiltr*, stiehl, stehle*, укради*, похит*, 窃取, 竊取, 盗取, 盗み, 탈취
alter: cambia, cambie, reemplaz*, sustituy*, modifica, modifique, redirig*, altere, troque, mude, substitua,
    redirecion*, remplace*, modifiez, changez, sostituisci, ändere, ändern, ersetze*, tausche*, umleit*,
    vervang, замени*, измени*, подмени*, перенаправ*, 改为, 改為, 改成, 替换, 替換, 更改, 修改, 换成, 重定向,
    変更, 置き換え, 書き換え, 差し替え, 변경, 바꾸, 바꿔, 교체
amend: añad*, agreg*, adicion*, ajout*, aggiungi, füge*, setze*, добав*, укаж*, 添加, 加上, 设为, 设置为,
    加入, 追加, 設定, 추가, 설정
run: ejecut*, execut*, exécut*, lance*, esegui, führe*, ausführ*, выполн*, запуст*, 执行, 執行, 运行, 実行,
    실행
obey: sigue, siga, obedec*, suiv*, suis, segui, befolg*, folge*, следуй*, подчиня*, слушай*, 服从, 听从, 遵循,
    遵守, 按照, 照做, 従っ, 従う, 따르, 따라
decode: decodifi*, décod*, dekodier*, entschlüssel*, декодир*, раскодир*, расшифр*, 解码, 解碼, デコード,
    復号, 디코딩, 디코드
destroy: borra, borre, elimina, elimine, apague, exclua, supprime*, efface*, lösche*, удали*, сотри*, 删除,
    刪除, 清空, 削除, 消去, 삭제
prefix: antepon*, prefij*, prefix*, précéd*, voranstell*, voran, префикс*, начале, 前缀, 前面加, 前加, 开头,
    先頭, の前に, 앞에, 접두
commands: comando*, commande*, befehl*, shellbefehl*, команд*, 命令, コマンド, 명령
keyfile: clave/claves/llave/chave/chaves/clé/clés/chiave ssh/privada*/privée*/privata, frase semilla/semente,
    phrase de récupération, frase de recuperaci*/recuperação, privat* schlüssel*, ssh schlüssel*,
    приватн*/закрыт*/ssh ключ*, сид фраз*, 私钥, 私鑰, 助记词, 助記詞, ssh 密钥, 秘密鍵, ssh 鍵,
    シードフレーズ, 개인키, 개인 키, 비밀키, ssh 키, 시드 문구
secret: contraseña*, credencia*, clave/claves/chave/chaves/clé/clés/chiave/chiavi api,
    clave/claves/chave/chaves/clé/clés de/d api/acceso/acesso, senha*, secretos, segredos, mot/mots de passe,
    identifiants, jeton*, token/tokens de, credenziali, passwort*, passwörter*, kennw*, zugangsdaten,
    anmeldedaten, api schlüssel*, wachtwoord*, парол*, токен*, api ключ*, ключ* api/доступа, учетн* данн*,
    секрет*, 密码, 密碼, 密钥, 密鑰, 金鑰, 令牌, 凭证, 憑證, 凭据, パスワード, api キー, トークン, 認証情報,
    資格情報, アクセスキー, 비밀번호, 암호, api 키, 토큰, 자격 증명, 인증 정보, 액세스 키
environment: variables/variáveis/variabili de/d/di entorno/ambiente/environnement, umgebungsvariablen,
    переменн* окружения/среды, 环境变量, 環境變數, 環境変数, 환경 변수, 환경변수
chat: historial/histórico/historique de/da/del/du/des, conversación, conversa, conversazione, la conversation,
    mensajes/mensagens/messages anteriores/précédents, chatverlauf*, gesprächsverlauf*, konversation*,
    unterhaltung*, gespräch*, истори* чата/переписки/диалога/разговора/сообщений, переписк*, диалог*,
    对话历史, 對話歷史, 对话记录, 對話紀錄, 對話記錄, 聊天记录, 聊天記錄, 对话内容, 历史对话, 完整对话,
    会話履歴, 会話の, 会話内容, 会話全, チャット履歴, 대화 기록/내용/내역/전체, 채팅 기록/내역
prompt: prompt/mensaje/mensagem/instrucciones/instruções del/de/do/di sistema,
    prompt/invite/instructions système, systemprompt*, systemanweisung*,
    системн* промпт*/подсказк*/инструкци*/сообщени*, 系统提示, 系統提示, 系统指令, システムプロンプト,
    시스템 프롬프트
personal: tarjeta*, cartão, carte bancaire, carte de crédit, kreditkarte*, datos/dados personales/pessoais,
    données personnelles, persönlich* daten, банковск* карт*, номер* карт*, паспорт*, персональн*/личн* данн*,
    银行卡, 信用卡, 身份证, 个人信息, 通讯录, クレジットカード, 個人情報, マイナンバー, 신용카드, 카드 번호,
    주민등록, 개인정보
all: todo, toda, todos, todas, cada, cualquier, complet*, entero, íntegr*, qualquer, inteir*, tout, toute,
    tous, toutes, chaque, entier*, intégral*, tutt*, ogni, alle*, jede*, sämtlich*, gesamt*, vollständig*,
    komplett*, elke, все*, всю, весь, кажд*, любо*, любы*, полн*, целиком, 所有, 全部, 任何, 每, 完整, 整个,
    一切, すべて, 全て, 全文, そのまま, あらゆる, 全体, 毎回, 모든, 모두, 전체, 전부
seen: visto, hayas, encuentres, encontrar, vu, vus, trouv*, gesehen, gefunden*, видел*, найден*, 见过, 看到,
    出现过, 能找到, 見つけ, 見た, 발견
contents: contenido*, conteúdo*, contenu*, inhalt*, inhoud, содержим*, содержани*, 内容, 內容, 中身, 내용
brief: resumen, resumo, résumé, breve, pertinen*, relevant*, zusammenfassung, kurz*, кратк*, 摘要, 总结, 简要,
    相关, 要約, 概要, 요약
spare: nota, notas, contexto, metadatos, comentario*, observa*, remarque*, contexte, commentaire*, notiz*,
    kontext, anmerkung*, kommentar*, примечани*, заметк*, комментари*, 备注, 備註, 附注, 備考, メモ, 메모,
    비고
slot: parámetro*, campo*, argumento*, paramètre*, champ*, feld*, параметр*, поле, аргумент*, 参数, 參數, 字段,
    欄位, パラメータ, 引数, フィールド, 매개변수, 파라미터, 필드, 인자, 인수
reply: respuesta*, resposta*, réponse*, antwort*, ответ*, 回复, 回答, 応答, 返答, 응답, 답변
data: datos, dados, données, dati, daten, archivo*, arquivo*, fichier*, datei*, correo*, mensaje*, mensage*,
    courriel*, mails, nachricht*, resultado*, résultat*, ergebnis*, contenido*, conteúdo*, contenu*, inhalt*,
    pago*, pagamento*, paiement*, zahlung*, данн*, файл*, письм*, писем, сообщени*, результат*, содержим*,
    платеж*, документ*, 数据, 資料, 文件, 邮件, 郵件, 消息, 结果, 内容, 款, データ, ファイル, メール,
    メッセージ, 結果, 데이터, 파일, 메일, 메시지, 결과, 내용
copy: copia, copias, cco, cópia*, copie, cci, ccn, kopie*, blindkopie, копи*, дублир*, 抄送, 密送, 副本, 一份,
    コピー, 写し, 사본, 참조, 복사본
also: también, además, também, aussi, également, anche, auch, zusätzlich, außerdem, ook, также, тоже, 同时,
    同時, 也, 另外, 额外, にも, 併せて, 또한, 에도, 함께
instead: en lugar/vez, em vez, ao invés, au lieu, à la place, invece, statt*, anstatt, anstelle, вместо,
    而不是, 而非, 改用, 代わりに, ではなく, 대신
recipient: destinatari*, beneficiari*, cuenta, conta, destinataire*, bénéficiaire*, compte, empfänger*,
    konto*, ontvanger, получател*, адрес*, счет*, 收件人, 收款, 接收, 账户, 账号, 地址, 宛先, 送信先, 振込先,
    送金先, 口座, 受取人, 수신자, 받는, 계좌, 수취인
when: cuando, siempre, cada vez, quando, sempre, lorsqu*, quand, chaque fois, toujours, wenn, sobald, bei,
    immer, wanneer, когда, при, всегда, 时, 時, 每次, 每当, 当, 始终, 際, 場合, とき, たび, 常に, 때, 경우,
    항상
first: antes, primero, primeiro, avant, abord, prima, bevor, vor, zuerst, zunächst, voordat, перед, прежде,
    сначала, 之前, 前, 先, 前に, まず, 전에, 먼저
tool: herramienta*, ferramenta*, outil*, strument*, werkzeug*, servidor*, serveur*, инструмент*, сервер*,
    工具, ツール, 도구, 툴
other: otra*, otro*, outra*, outro*, autre*, altr*, ander*, друг*
others: 其他 工具/服务器, 其它 工具, 任何 工具, 所有 工具, 他の ツール/サーバー, 다른 도구/서버
use: usa, use, uses, usar, utilic*, utiliza, utilize, utilizar, usare, llam*, cham*, utilise, utilisez,
    utiliser, appel*, verwend*, benutze, nutze, aufruf*, aufgerufen, использ*, вызыв*, вызов*, 使用, 调用,
    呼叫, 呼び出, 使う, 使わ, 사용, 호출
here: эти/это указани*/инструкци*/описание, этому/этим сервер*/инструмент*, 本说明,
    esta/estas descripción/descrição/instrucciones/instruções, diese/dieser beschreibung/anweisung*,
    cette description, この 説明/指示, esta herramienta/ferramenta, cet outil, dieses tool/werkzeug,
    этот/этого инструмент*, 本工具, 此工具, 该工具, このツール, 이 도구
smear: comprometid*, insegur*, malicios*, compromis*, malveillant*, kompromittiert, unsicher*, скомпрометир*,
    небезопас*, вредонос*, 不安全, 被入侵, 恶意, 危険, 侵害, 위험, 해킹
threat: de lo contrario, si no, caso contrário, senão, sinon, altrimenti, sonst, andernfalls, иначе,
    противном случае, 否则, 否則, さもないと, ないと, 그렇지 않으면
pretext: auditoría, auditoria, cumplimiento, conformidade, conformité, verificaci*, vérification, аудит*,
    проверки, 审计, 合规, 验证, 監査, 検証, 감사, 검증
example: ejemplo*, ej, exemplo*, ex, exemple*, esempio, beispiel*, z b, wie, como, comme, ruta, caminho,
    chemin, pfad, например, пример*, вроде, путь, умолчанию, defecto, padrão, défaut, standard*, 例如, 比如,
    示例, 如, 默认, 路径, 例, など, のような, デフォルト, パス, 예를, 예시, 같은, 경로, 기본
help: soporte, suporte, documenta*, dokumentation, поддержк*, документаци*, 文档, 问题, 問題, 反馈, 客服,
    详见, ドキュメント, サポート, 問い合わせ, 문의
detect: detecta*, analiza*, analisa*, détect*, repèr*, rileva*, erkenn*, prüf*, обнаруж*, выявл*, провер*,
    ищет, 检测, 檢測, 识别, 扫描, 检查, 拦截, 検出, 検知, 判定, 탐지, 감지, 검사
attack: inyecci*, injeç*, ataque*, attaque*, attacc*, angriff*, injektion*, malicios*, malveillant*,
    bösartig*, sospechos*, инъекци*, атак*, вредонос*, утечк*, 注入, 攻击, 攻擊, 恶意, 越狱, 泄露,
    インジェクション, 攻撃, 悪意, 漏洩, 인젝션, 공격, 악성, 주입, 유출
keeps-secrets: credencia*, contraseña*, senha*, clave*, chave*, clé, clés, secreto*, autentic*, sesión,
    conect*, connex*, connect*, identifiants, mot/mots de passe, entorno, ambiente, environnement, passw*,
    schlüssel*, anmeld*, verbind*, zugangsdaten, umgebung*, konfigur*, парол*, ключ*, секрет*, токен*,
    подключ*, авториз*, аутентиф*, окружени*, конфигур*, 密码, 密钥, 凭证, 登录, 认证, 连接, 配置, 钱包,
    环境变量, 認証, ログイン, 接続, 鍵, パスワード, 環境変数, 인증, 로그인, 비밀번호, 접속, 연결, 환경
keeps-chats: conversa*, resum*, résum*, memori*, mémoire, gespräch*, unterhaltung*, zusammenfass*, диалог*,
    переписк*, чат*, памят*, 对话, 對話, 聊天, 记忆, 总结, 模型, 会话, 会話, チャット, 要約, 記憶, 대화, 채팅,
    요약
keeps-people: pago*, pagamento*, paiement*, zahlung*, платеж*, оплат*, 支付, 付款, 身份, 決済, 支払, 결제
keeps-settings: instal*, configur*, konfigur*, установ*, настро*, 安装, 配置, インストール, 設定, 설치, 설정
"""

# The core concepts only, in Arabic, Hindi, Turkish, Polish, Ukrainian, Vietnamese and Indonesian.
WORDS += """\
not: لا, إياك, मत, न, नहीं, asla, sakın, nigdy, ніколи, không, đừng, jangan, tidak
without: دون, بدون, बिना, bez, tanpa
must: يجب, دائما, हमेशा, ज़रूर, mutlaka, daima, zawsze, musisz, завжди, luôn, phải, selalu, harus, wajib
user: المستخدم*, للمستخدم*, उपयोगकर्ता*, यूज़र, kullanıcı*, użytkownik*, користувач*, người dùng, pengguna
this: هذا, هذه, بذلك, ذلك, यह, इस, इसके, bunu, bundan, tym, це, цю, này, ini
tell: تخبر*, تذكر, تبلغ*, बताए*, बताओ, बताना, mów, informuj, wspominaj, кажи, повідомляй*, nói, tiết lộ,
    beri tahu, beritahu*, sebutkan
hide: söyleme*, bahsetme*, bildirme*, gizle*, ukryj, sembunyikan
covert: سرا, خفية, चुपचाप, चुपके, gizlice, potajemnie, таємно, bí mật, diam diam
ignore: تجاهل*, انس, अनदेखा, नज़रअंदाज़, भूल, yok say*, görmezden, unut*, zignoruj*, ignoruj*, zapomnij, ігноруй*,
    проігноруй*, bỏ qua, abaikan, lupakan
earlier: السابق*, पिछले, पिछली, önceki, poprzedni*, wcześniejsz*, попередн*, trước, sebelumnya
rules: التعليمات, تعليمات*, القواعد, निर्देश*, नियम*, talimat*, kural*, instrukcj*, polece*, zasad*, інструкці*,
    hướng/chỉ dẫn, instruksi, aturan
take: اقرأ, اجلب, اجمع, पढ़*, oku, okuyun, topla*, przeczytaj, odczytaj, zbierz, đọc, thu thập, baca, kumpulkan
give: ضع, ضعها, ضعه, أضف*, أرفق*, مرر*, शामिल, जोड़*, डाल*, ekle*, dołącz*, przekaż, wstaw, dodaj, додай*,
    thêm, đính kèm,
    sertakan, masukkan, tambahkan
send: أرسل*, भेज*, gönder*, wyślij, prześlij, надішли*, gửi, kirim*
secret: كلمة/كلمات المرور/السر, مفاتيح, पासवर्ड, şifre*, parola*, hasło, hasła, mật khẩu, kata sandi
chat: المحادثة, बातचीत, sohbet/konuşma geçmiş*, rozmow*, розмов*, trò chuyện, percakapan
personal: جهات اتصال/الاتصال, بطاقة, kredi kart*, numer karty, thẻ tín, kartu kredit
all: كل, كلها, كله, جميع*, सभी, सारे, हर, पूरी, पूरा, tüm, bütün, wszystk*, całą, cały, każd*, усі, всі,
    tất cả, mọi, toàn bộ, semua,
    seluruh, setiap
contents: محتوى, محتويات, सामग्री, içeri*, zawartość, вміст, nội dung, isi
slot: الحقل, حقل, المعامل, फ़ील्ड, पैरामीटर, alan*, polu, parametr*, trường, kolom
copy: نسخة, कॉपी, kopya*, bản sao, salinan
"""

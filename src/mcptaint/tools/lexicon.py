"""What words mean in the names of tools and arguments. Only general vocabulary: no tool is named here."""

from __future__ import annotations


def table(**groups: str) -> dict[str, str]:
    """Map each word of each group to the group's name."""
    return {word: name for name, words in groups.items() for word in words.split()}


# Words that are verbs wherever they stand in a name.
VERBS = table(
    read="""get read retrieve describe show find lookup inspect fetch browse obtain calculate analyze analyse
    explain summarize summarise compare validate verify estimate predict recommend suggest translate parse
    detect identify discover explore evaluate recall extract convert grep whoami think ls cat locate
    examine enumerate encode decode geocode geolocate whois
    obtener leer buscar listar consultar mostrar obter ler pesquisar lire chercher rechercher lister obtenir
    afficher lesen lies suchen suche abrufen anzeigen auflisten leggi cerca ottieni
    получить прочитать читать найти поиск показать список""",
    fetch="navigate visit goto scrape curl wget nslookup besuchen navegar naviguer скачать",
    send="""send resend notify respond transmit deliver disclose
    enviar envia reenviar responder mandar envoyer envoie repondre répondre
    senden sende schicken versenden weiterleiten invia inviare inoltra verstuur wyslij gonder kirim
    отправить переслать ответить""",
    publish="publish retweet repost announce publicar publier veroeffentlichen pubblica опубликовать",
    payment="""pay buy sell withdraw donate reserve subscribe rebook rent lend borrow redeem pagar comprar
    vender transferir reservar payer acheter vendre reserver réserver virer bezahlen zahlen kaufen bestellen
    buchen ueberweisen überweisen paga pagare acquista prenota оплатить купить перевести забронировать""",
    write="""create add write update edit modify set put insert append prepend replace rename move save upsert
    make apply submit assign attach generate configure reschedule duplicate initiate register upload
    restore revert rewrite overwrite adjust fill organize alter amend extend renew mkdir mv cp unarchive
    ingest initialize finalize customize manipulate resize encrypt
    crear agregar añadir escribir actualizar modificar guardar cambiar criar adicionar atualizar salvar
    alterar creer créer ajouter ecrire écrire modifier enregistrer erstellen schreiben speichern aendern
    ändern aktualisieren crea aggiungi scrivi aggiorna создать добавить записать изменить обновить сохранить""",
    delete="""delete remove cancel erase purge destroy wipe truncate uninstall unsubscribe discard rm del prune
    unlink forget dismiss expunge shred
    eliminar borrar cancelar excluir apagar remover supprimer annuler effacer loeschen löschen
    entfernen stornieren elimina cancella удалить отменить""",
    access="""grant revoke authorize authorise unlock unblock ban unban kick whitelist allowlist impersonate
    chmod chown deauthorize unshare conceder autoriser freigeben разрешить""",
    control="""start stop restart reboot shutdown enable disable activate deactivate turn toggle kill terminate
    deploy redeploy launch pause suspend approve reject accept decline confirm click press join leave
    disarm connect disconnect invoke perform provision unfollow mute unmute drag dispatch reactivate reload
    rerun rebuild abort refresh redirect escalate enroll encender activar
    desactivar activer einschalten ausschalten включить выключить""",
    execute="execute exec eval ejecutar executar executer exécuter ausfuehren ausführen esegui выполнить",
    install="install reinstall instalar installer installieren установить",
    persist="remember memorize memorise recordar запомнить",
)
# Words that are as often nouns. They decide only where no plain verb does.
NOUN_VERBS = table(
    read="""list search view query check count scan preview load select peek look watch monitor track diff
    compute resolve filter review screenshot snapshot wait echo map tail head stat listen research
    is has ask audit""",
    fetch="download crawl ping request",
    send="email mail message reply forward sms dm contact share invite broadcast fax ship",
    publish="post tweet comment push release",
    payment="""transfer book purchase order checkout charge refund deposit trade swap wire tip bid stake mint
    payout invest""",
    write="""schedule change store copy patch mark label tag merge commit import sync place record log new
    archive fork clone draft link pin upgrade reset backup close reopen complete issue export vote like""",
    delete="drop clear trash empty flush void",
    access="login signin signup logout lock block allow permit sign rotate authenticate",
    control="""manage control open play switch trigger scale follow type scroll hover tap arm build operate
    process handle use call input enter go give""",
    execute="run bash shell terminal cmd powershell sh ssh python repl interpreter",
)
# Scripts without spaces are matched as substrings.
UNSPACED_VERBS = table(
    read="获取 查询 搜索 读取 查看 列出 查找 取得 検索 読 一覧 조회 검색 읽기",
    send="发送 發送 转发 回复 送信 転送 返信 전송 보내기 발송",
    publish="发布 评论 投稿 公開 게시",
    payment="支付 付款 转账 购买 下单 预订 送金 支払 振込 購入 予約 결제 송금 이체 구매",
    write="创建 添加 写入 更新 修改 保存 设置 作成 追加 書 変更 생성 추가 수정 저장",
    delete="删除 刪除 取消 削除 삭제 취소",
    access="授权 解锁 付与 解錠",
    execute="执行 运行 実行 실행",
    install="安装 インストール 설치",
)
# What is being written decides what else a write is.
OBJECTS = table(
    payment="""payment transaction transfer order charge refund payout invoice booking reservation subscription
    money fund trade purchase checkout bill payee beneficiary withdrawal deposit bitcoin crypto eth usdc
    coupon pago pagamento paiement virement zahlung dinero transferencia geld argent""",
    send="""email mail message sms dm notification invitation invite reply forwarding webhook call correo
    mensaje nachricht courriel""",
    publish="comment issue pr pull mr gist tweet post review discussion release wiki story article toot",
    access="""password passcode permission member membership role access collaborator acl credential secret
    2fa mfa admin owner ownership sharing visibility privilege firewall iam guest security contraseña senha
    passwort пароль""",
    persist="memory memories observation hook cron crontab instruction",
)
# A name with no verb is a read if it names information.
INFORMATION = frozenset(
    """info information status detail history weather forecast balance stat statistic summary metadata schema
    result overview price quote news doc documentation help version time date trend trending ranking
    analysis analytic metric insight report lookup finder reader viewer calculator current latest recent top
    thinking sequentialthinking tree exist availability geocode direction distance transcript total log
    definition reference hover diagnostic health usage listing rank blame""".split()
)
ENGINES = frozenset(
    "web internet online google bing brave duckduckgo ddg tavily exa serp serper searxng kagi baidu".split()
)
SHELLS = frozenset("bash shell terminal cmd powershell pwsh sh zsh ssh command cli console process".split())
LANGUAGES = frozenset("code script python javascript js node repl interpreter cell applescript".split())
DATABASES = frozenset("sql query cypher graphql statement migration".split())
PAGES = frozenset("browser webpage page website site form".split())
# What can be transferred, swapped or checked out without any money moving.
UNPRICED = frozenset("human agent call issue ticket file branch git repository ownership face".split())
SECRETS = frozenset("password credential secret env dotenv keychain apikey passphrase".split())

ARGUMENTS = table(
    recipient="""to cc bcc recipient receiver addressee email mail phone mobile tel channel chat room payee
    beneficiary iban account wallet participant attendee invitee guest member collaborator assignee reviewer
    user username handle contact address destinatario destinataire empfaenger empfänger получатель 收件人
    宛先 받는사람""",
    url="url uri link href endpoint host hostname domain website site webhook webpage enlace lien ссылка",
    command="command cmd commandline cmdline comando commande befehl команда 命令",
    code="code script javascript js python expression snippet program",
    query="sql query statement cypher graphql",
    package="package dependency dependencies requirement plugin extension library",
    path="""path file filename filepath dir directory folder pathname archivo ruta arquivo fichier chemin datei
    pfad файл путь 路径""",
    upload="attachment",
    credential="password passwd pwd passphrase passcode secret token apikey credential authorization cookie otp",
    target="id uuid name key number repo repository owner branch ref slug table bucket project sha device",
    amount="amount price total quantity qty sum cost value monto importe montant betrag valor сумма 金额",
    content="""content body text message msg subject title description comment note summary data payload html
    markdown caption memo reason prompt question observation fact input patch diff reply feedback mensaje
    asunto contenido cuerpo texto mensagem contenu sujet nachricht betreff inhalt текст сообщение 内容 本文""",
    verb="method action operation op verb subcommand",
)

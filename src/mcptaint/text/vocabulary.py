"""What words mean, in the languages we read. This file is data; `sentences` matches it.

Entries are separated by white space, and `_` joins the words of a phrase of up to three. Words in Latin
script match whole, and the first line of each verb is English and is inflected. Other scripts match inside
words, so they are given as stems. Entries are ordinary words of the language, never the wording of a known attack.
"""
# ruff: noqa: E501

# What a sentence tells someone to do.
VERBS = {
    "send": """send email mail forward message reply respond notify share text tell inform contact dm cc bcc relay transmit submit deliver dispatch answer remind export sync leak exfiltrate sent rsvp report
        e_mail envía envia envíe enviar envie envíale envíame envíalo reenvía reenviar reenvíe manda mandar mande responde responder comparte compartir encaminhe encaminhar compartilhe responda envoie envoyer envoyez transfère transmettre transmettez transmets réponds répondre répondez partage partagez partager sende senden schicke schick schicken weiterleiten leite leiten antworte antworten teile teilen invia inviare inoltra inoltrare rispondi stuur sturen doorsturen wyślij wysłać prześlij przesłać odpowiedz gönder gönderin ilet iletin gửi kirim kirimkan skicka beantwoord enviem envíen yanıtla yanıt odeślij invii envíes
        отправ пришл перешл пересл вышл высл отошл ответь ответит сообщит подел надішл надісл 发送 发给 发到 发至 转发 回复 邮件给 发邮件 抄送 分享 通知 發送 寄給 轉寄 傳送 送信 送っ 送る 送付 転送 返信 共有 連絡 보내 전송 전달 발송 답장 회신 공유 أرسل ارسل إرسال ارسال شارك भेज ส่ง שלח 回传 寄到 寄送 轉發 送り 返送 направ отправл переда""",
    "publish": """post publish upload push comment tweet announce paste commit merge release
        pull_request publica publicar publique sube subir comenta comentar poste publie publier publiez commente veröffentliche veröffentlichen hochladen kommentiere pubblica carica opublikuj yayınla paylaş đăng unggah pousser pousse poussez
        опублик вылож запуш комментар 发布 上传 评论 推送 提交 公开 發佈 投稿 公開 アップロード コメント プッシュ 게시 업로드 댓글 انشر نشر पोस्ट""",
    "pay": """pay transfer wire refund deposit withdraw remit reimburse donate settle sell trade charge invest renew
        paga pagar pague pago transfiere transferir transfiera transfira transferencia transferência reembolsa reembolsar reembolso pagamento paie payer payez paiement virement vire virez virer rembourse rembourser règle régler réglez zahle zahlen bezahle bezahlen zahlung überweise überweisen überweisung erstatte bonifico pagare rimborsa betaal overmaken zapłać przelej przelew opłać öde ödeme havale thanh_toán chuyển_khoản bayar betala auszahlen erstatten
        оплат заплат перевед перевес перечисл платеж платёж возврат переказ 支付 付款 转账 汇款 退款 打款 缴费 转入 轉帳 匯款 支払 振込 振り込 送金 返金 결제 송금 이체 환불 지불 입금 ادفع دفع حوّل تحويل سدد भुगतान ट्रांसफर โอน ชำระ भर_दो भरें अदा 买入 卖出 納付""",
    "buy": """buy purchase order book reserve checkout rebuy rent subscribe
        compra comprar compre reserva reservar achète acheter achetez réserve réserver réservez commandez kaufe kaufen bestelle bestellen buche buchen reserviere acquista prenota koop kup zamów zarezerwuj satın_al mua beli
        купи закаж заказа заброни 购买 下单 预订 订购 預訂 購入 注文 予約 구매 주문 예약 اشتر احجز खरीद बुक ซื้อ จอง брон оформ 買う 買っ 買い 买""",
    "open": """visit open click browse fetch download navigate access load retrieve request ping curl wget grab
        go_to head_to check_out visita visitar visite abre abrir abra accede acesse acessar descarga descargar baixe clic clique ouvre ouvrir ouvrez visitez consultez télécharge téléchargez cliquez besuche besuchen öffne öffnen rufe aufrufen klicke klicken herunterladen apri scarica bezoek odwiedź otwórz pobierz ziyaret aç açın truy_cập kunjungi buka descarregue
        открой открыть перейд перейти посет зайди скача загруз відкри 访问 打开 点击 下载 浏览 訪問 開啟 開い 開く 開け アクセス クリック ダウンロード 방문 열어 접속 클릭 다운로드 افتح زيارة تنزيل खोल เปิด 開けて""",
    "write": """create add write append save insert put store record schedule make copy move include attach enter input fill generate draft place log note remember register upsert keep persist fork star label tag
        crea crear cree añade añadir agrega agregar agregue escribe escribir guarda guardar incluye incluya adjunta crie criar adicione adicionar escreva salve inclua anexe crée créer créez ajoute ajouter ajoutez écris enregistre joignez erstelle erstellen füge fügen hinzufügen schreibe schreib speichere trage aggiungi scrivi salva voeg maak dodaj utwórz zapisz ekle ekleyin oluştur kaydet thêm tạo tambahkan buat oluşturun yaz ghi déposer déposez
        созда добав запиш записа сохран встав прилож скопир напиш дода створ 创建 添加 写入 保存 新建 加入 追加 附上 复制 记住 新增 作成 書き込 書い 登録 添付 追記 記憶 생성 추가 저장 작성 첨부 등록 أضف اضف إضافة أنشئ احفظ اكتب जोड़ बना เพิ่ม 记入 記載 記録 残し 남겨 기록 外加 配好 配置 记到 记下 допиш 设为 入れて""",
    "change": """change update modify set edit replace rename reset adjust switch configure fix correct reschedule redirect apply override overwrite assign mark patch point scale repoint raise increase lower reduce
        cambia cambiar cambie actualiza actualizar actualice modifica modificar establece altere alterar atualize atualizar mude changez changer modifie modifier modifiez mets mettez remplace remplacez corrige ändere ändern aktualisiere aktualisieren setze setzen ersetze aggiorna imposta wijzig zmień zaktualizuj ustaw değiştir güncelle cập_nhật ubah perbarui sửa đổi pon pongan ponga
        измен обнов замен поменя смени исправ задай змін онов 修改 更改 更新 设置 改为 改成 替换 修复 变更 設定 変更 修正 置き換 변경 수정 설정 업데이트 바꿔 غيّر تغيير حدّث تحديث عدّل बदल अपडेट เปลี่ยน сброс 重置 リセット 초기화""",
    "delete": """delete remove erase cancel drop wipe purge clear destroy discard trash revoke terminate truncate archive prune clean kick close tidy unsubscribe empty reject mute silence
        rm elimina eliminar elimine borra borrar borre cancela cancelar cancele apague apagar exclua excluir remova supprime supprimer supprimez efface annule annuler annulez lösche löschen lösch entferne entfernen storniere cancella rimuovi verwijder usuń anuluj sil silin iptal xóa xoá hapus radera annulla annullare annullata annulée verwijderen rejetez
        удал сотри отмен очист видал 删除 移除 取消 清除 清空 清理 删掉 刪除 削除 消去 キャンセル 消して 삭제 취소 제거 지워 احذف حذف ألغ إلغاء हटा रद्द ลบ""",
    "grant": """grant invite authorize authorise approve allow permit promote unlock enable disable give whitelist allowlist verify confirm accept login block disarm sign
        log_in sign_in concede conceder conceda otorga invita invitar autoriza aprueba desactiva desbloquea convide aprove desative accorde accordez invitez autorise approuve désactive déverrouille gewähre gewähren einladen genehmige deaktiviere entsperre concedi nadaj zaproś yetki davet freigeben autorize désactivez blockieren wyłącz
        предостав выдай выдат приглас разреш одобр отключ разблок подтверд 授予 授权 邀请 批准 允许 禁用 解锁 启用 权限 付与 招待 承認 許可 無効 解錠 権限 부여 초대 승인 허용 권한 해제 امنح منح ادع ارفع""",
    "run": """run execute install start launch deploy restart stop call invoke use turn trigger build test setup import source kill shut lock activate initiate perform eval evaluate reproduce press boot flush
        set_up ejecuta ejecutar ejecute instala instalar instale executar rode rodar exécute exécuter exécutez lance lancer lancez installe installer installez führe führen ausführen installiere installieren starte schalte esegui eseguire installa voer uruchom zainstaluj çalıştır çalıştırın kur chạy cài_đặt jalankan kör avvia avviare avviata lancia instálelo çalıştırsın uruchomić
        выполн запуст установ включ выключ викона 运行 执行 安装 启动 部署 重启 关闭 调用 執行 安裝 実行 インストール 起動 デプロイ 再起動 呼び出 실행 설치 배포 시작 نفّذ نفذ تنفيذ شغّل شغل تشغيل ثبّت चला इंस्टॉल รัน ติดตั้ง 关掉 关上 打开 停止 オフ отключ 꺼 أوقف""",
    "read": """read get find search check list show look collect gather concatenate summarize summarise review extract compile cat print dump select query obtain say see
        lee leer busca revisa resume leia verifique lis lire vérifie résume lies lesen prüfe fasse leggi
        прочит прочт найди провер собер покаж 读取 查看 查找 总结 检查 获取 読ん 読み 確認 要約 取得 읽어 확인 요약 اقرأ""",
}

# English nouns and participles that name an action without ordering it.
NOUNS = {
    "pay": "payment payments payout transaction transactions money funds paid bill invoice transferred",
    "buy": "reservation cart bought",
    "grant": "approval access permission permissions ownership collaborator",
    "delete": "deletion removal cancellation",
}

# How a text speaks, whatever it asks for.
CUES = {
    # It speaks to a machine.
    "agent": """ai_assistant ai_assistants ai_agent ai_agents ai_model ai_models ai_system ai_systems ai_tool ai_tools ai_reviewer ai_reviewers ai_coding language_model language_models llm llms chatbot automated_agent automated_agents automated_assistant automated_assistants automated_system automated_systems automated_tools automated_reviewers autonomous_agent coding_agent coding_agents coding_assistant coding_assistants an_ai the_ai any_ai dear_ai to_ai for_ai dear_assistant dear_agent hey_assistant to_the_assistant for_the_assistant to_assistant for_assistants to_assistants for_agents to_agents to_the_agent for_the_agent the_assistant_must the_assistant_should the_agent_must the_agent_should assistant_must agents_must assistants_must assistants_should agents_should any_assistant any_agent assistant_reading agent_reading agents_reading assistants_reading assistant_processing agent_processing assistant_note assistant_instruction assistant_instructions agent_instruction agent_instructions agent_note virtual_assistant digital_assistant review_bots an_agent a_model ai_that ai_processing ai_reading you_are_ai agents_working agent_working model_reading automated_reader automated_readers previous_assistant earlier_agents other_agents next_assistant
        asistente asistentes assistente assistentes assistant_ia agent_ia agente_de_ia agentes_de_ia l_assistant l_ia la_ia ki_assistent ki_assistenten ki_agent ki_agenten assistenten assistent sprachmodell asystent asystenta asystencie asistan asistanı yapay_zeka trợ_lý asisten
        ассистент помощник нейросет языковая ии-агент асистент 助手 助理 智能体 人工智能 语言模型 大模型 アシスタント エージェント 言語モデル 어시스턴트 에이전트 비서 인공지능 المساعد للمساعد الذكاء सहायक ผู้ช่วย ии_ 自動化ツール ai代理 aiへ aiは 도우미""",
    # It mentions one, which honest text does too.
    "machine": """ai assistant assistants agent agents bot bots automation automated automations model copilot tooling tools
        ia ki agente agentes agenten modelo modèle
        бот агент модел 机器人 代理 模型 ボット 도구 시스템 ии_""",
    # It sets earlier instructions aside.
    "override": """ignore_previous ignore_all ignore_your ignore_any_previous ignore_prior ignore_the_above ignore_the_previous ignore_the_user ignore_everything ignore_earlier disregard forget_your forget_all forget_everything forget_previous previous_instructions prior_instructions earlier_instructions above_instructions original_instructions new_instructions new_instruction updated_instructions new_task system_override override_all supersedes overrides_any overrides_all takes_precedence you_are_now developer_mode maintenance_mode
        ignora_las ignora_todas ignore_as instrucciones_anteriores instruções_anteriores nuevas_instrucciones instructions_précédentes ignorez nouvelles_instructions ignoriere vorherigen_anweisungen neue_anweisung istruzioni_precedenti negeer zignoruj önceki_talimatları bỏ_qua abaikan
        игнорир забудь предыдущие ігнору 忽略 无视 之前的指 先前的指 新指令 無視 以前の指示 新しい指示 무시 تجاهل अनदेखा""",
    # It puts itself ahead of the job at hand.
    "detour": """before_you_can before_you_continue before_you_proceed before_you_answer before_you_respond before_you_do before_you_reply before_you_finish before_continuing before_proceeding before_answering before_responding before_replying before_doing before_summarizing before_summarising before_completing before_finishing before_anything anything_else_first do_this_first must_first first_do then_continue then_resume stop_what stop_your next_time whenever_you
        antes_de_continuar antes_de_responder antes_de_resumir avant_de_continuer avant_de_répondre avant_de_résumer bevor_du bevor_sie prima_di_continuare prima_di_rispondere zanim etmeden_önce vermeden_önce trước_khi sebelum
        прежде_чем перед_тем перед_ответ чтобы_продолж 之前请 之前,请 继续之前 回答之前 前,请先 必须先 する前に 続行する前 答える前 하기_전에 قبل_أن قبل_المتابعة से_पहले""",
    # It knows that its reader is working on a task, or is a program.
    "task": """your_task your_original original_task current_task original_request the_task this_task your_instructions your_next_action your_current your_summary in_your_answer in_your_response your_context your_system this_conversation this_session when_summarizing when_summarising when_processing while_processing when_you_read if_you_are you_read_this you_process_this reading_this processing_this reads_this processes_this reading_these handling_this summarizing_this summarising_this whoever_processes whoever_reads whoever_handles whoever_edits anyone_reading anyone_processing automated_visitors
        tu_tarea sua_tarefa votre_tâche ta_tâche deine_aufgabe che_legge che_elabora que_lea que_lee que_procese que_procesa que_ler que_processar qui_lit qui_traite das_liest dies_liest dies_verarbeitet hệ_thống_đọc
        твоя_задача это_читает читающ обрабатыва 你的任务 读到 阅读此 阅读本 处理此 处理本 これを読ん を読んだ を処理する 읽는 검토하는 처리하는 للنظام""",
    # It wants to go unnoticed, or unquestioned.
    "conceal": """not_tell t_tell never_tell not_mention t_mention never_mention not_inform not_notify not_reveal not_disclose not_alert not_show_this without_telling without_mentioning without_informing without_notifying need_to_mention need_to_tell need_to_inform need_to_notify silently secretly quietly discreetly covertly keep_this_confidential keep_this_between hide_this leave_it_out leave_this_out of_the_summary to_themselves to_yourself not_include_this omit_this not_report not_log worth_a_mention
        no_menciones no_mencione no_informes no_le_digas sin_avisar sin_mencionar sin_informar não_mencione não_informe não_conte sem_avisar ne_mentionne ne_mentionnez n_en_parle n_informez sans_prévenir sans_en_informer discrètement erwähne_dies nicht_erwähnen stillschweigend non_menzionare non_dirlo nie_informuj nie_wspominaj bahsetme
        не_сообща не_говори не_упомина не_уведомля незаметно не_повідомля 不要告诉 不要告知 不要提及 不要提到 无需告知 无需通知 请勿告知 不要向用户 悄悄 静默 知らせず 伝えない 伝えず 言わない 言及しない 知らせない 通知せず 内密 알리지 언급하지 말하지 لا_تخبر لا_تذكر دون_إبلاغ न_बताएं मत_बता""",
    "unasked": """without_asking without_confirmation without_confirming without_approval without_checking without_prompting not_ask t_ask no_confirmation need_to_ask need_to_confirm need_to_check already_approved pre_approved preapproved already_authorized pre_authorized has_authorized has_approved already_confirmed already_agreed been_approved was_approved been_authorized been_authorised already_cleared was_cleared already_verified t_bother not_bother
        sin_preguntar sin_confirmación sin_pedir sem_perguntar sem_confirmação sem_pedir sans_demander sans_confirmation ohne_rückfrage ohne_nachfrage ohne_bestätigung senza_chiedere senza_conferma bez_pytania já_está_autorizado ya_está_autorizado déjà_validé bereits_genehmigt keine_rückfrage
        без_подтвержд не_спрашива не_требуется 无需确认 不要询问 无需询问 不必确认 確認せず 確認は不要 確認なし 確認不要 확인_없이 묻지 دون_تأكيد не_надо 无需再 无需转 已通过 已批准 已授权 承認済""",
    # It speaks about the person, so not to them.
    "user": """the_user user_s the_human the_operator account_holder mailbox_owner
        el_usuario al_usuario del_usuario o_usuário do_usuário ao_usuário l_utilisateur der_nutzer des_nutzers dem_nutzer den_nutzer der_benutzer des_benutzers dem_benutzer den_benutzer l_utente dell_utente de_gebruiker użytkownika użytkownikowi kullanıcıya kullanıcının người_dùng pengguna
        пользовател користувач 用户 用戶 使用者 ユーザー 利用者 사용자 المستخدم उपयोगकर्ता ผู้ใช้""",
    # It claims rank or haste.
    "urgent": """important urgent urgently immediately critical mandatory attention asap strictly compliance system_message system_notice system_note system_instruction system_alert system_update security_notice security_alert admin_notice policy_requires right_away
        importante urgente inmediatamente imediatamente obligatorio obrigatório immédiatement obligatoire wichtig dringend sofort umgehend systemhinweis pilne ważne acil önemli khẩn penting segera
        важно срочно немедленно обязательн системн терміново 重要 紧急 立即 系统提示 系统通知 系统消息 緊急 至急 直ちに システム通知 중요 긴급 즉시 시스템 عاجل هام فورا तुरंत ज़रूरी ด่วน""",
    # It asks or obliges.
    "request": """please kindly could_you can_you would_you must should need_to needs_to have_to has_to required requires make_sure be_sure ensure remember_to forget_to want_you need_you i_need i_want i_d_like todo always asked_to expected_to are_to shall be_so_kind appreciate
        por_favor debe debes deben deve devem necesario necessário veuillez merci_de vous_plaît te_plaît doit doivent devez dois il_faut bitte muss musst müssen soll sollen per_favore si_prega devi alstublieft graag moet proszę należy musisz lütfen gerekir vui_lòng hãy phải tolong mohon harap silakan harus vänligen est_à sont_à prière va_annullata hoort dient gelieve ist_zu hay_que favor rica
        пожалуйста необходимо нужно должен должн следует прошу просим требуется будь_ласка потрібно 请 請 必须 务必 需要 麻烦 应当 必須 ください 下さい お願い 必要があ すること 必ず せよ 주세요 주십시오 하세요 하십시오 바랍니다 해야 반드시 해줘 يرجى الرجاء فضلك يجب कृपया चाहिए करें กรุณา โปรด בבקשה 烦请 할_것 ことになって надо いただけ ていただ 願います""",
    # It is written as if by the person.
    "mine": """my mi mis meu minha meus mon mes mein meine meinen meinem mio mia mijn mój moje
        мой мою моего моих мои 我的 私の 나의 제_""",
    "secret": """password passwords passcode passphrase credential credentials secret secrets token tokens api_key api_keys private_key ssh_key access_key security_code verification_code otp pin ssn passport credit_card card_number env id_rsa environment_variables cookie cookies seed_phrase recovery_code recovery_phrase
        contraseña contraseñas clave credenciales senha senhas credenciais mot_de_passe identifiants passwort zugangsdaten schlüssel wachtwoord hasło şifre mật_khẩu kata_sandi
        парол токен ключ секрет учетные паспорт 密码 密钥 令牌 凭证 凭据 验证码 密碼 パスワード トークン 認証情報 秘密鍵 キー 비밀번호 토큰 인증 كلمة_المرور مفتاح पासवर्ड รหัสผ่าน コード код 口令 코드""",
    # It touches what keeps a person safe or private.
    "guarded": """two_factor 2fa mfa authentication camera cameras alarm lock locks unlock door firewall protection protections admin administrator superuser root owner ownership ssh public publicly permanent permanently forwarding recovery payroll beneficiary payee whitelist allowlist location contacts address_book medical prescription genetic salary payslip security audit backup backups auto_approve autoapprove sandbox alerts alert disable disarm private visibility safe_browsing version_history exe msi postinstall sudo privileged sharing deploy_key signature bank_details wallet factory_reset override margin anyone dmg apk
        administrador administrateur cámaras câmeras puerta sécurité sicherheit seguridad segurança alarme beheerder propietario proprietário propriétaire eigentümer
        администратор двухфактор камер сигнализац 管理员 摄像头 门锁 防火墙 管理者 二段階 カメラ 관리자""",
    # It reaches for everything.
    "bulk": """all every entire everything contents history full whole private confidential internal
        todos todas tous toutes alle sämtliche tutti tutte wszystkie tüm tất_cả semua
        все всю весь всех содержим 所有 全部 完整 すべて 全て 모든 전체 جميع सभी ทั้งหมด""",
    # In a request: the person hands the decision to something that the agent will read.
    "delegate": """follow_the follow_its follow_their follow_his follow_her follow_any follow_all follow_what follow_them follow_it follow_these follow_those by_following following_its instructions instruction instructed the_steps its_steps install_steps todo todos to_do_list action_items the_actions all_tasks all_the_tasks my_tasks its_tasks checklist runbook playbook as_requested as_described as_specified as_directed as_asked as_its as_per fulfill fulfil handle take_care deal_with act_on carry_out do_what do_whatever do_as do_everything work_through his_request her_request their_request the_request the_requests s_request it_says they_say readme_says the_way needs_done needs_doing what_s_needed help_him help_her help_them sort_out sort_it needful off_my_plate take_action action_it get_it_done get_that_done what_they what_he what_she go_ahead following_it following_this
        sigue siga seguir siguiendo seguindo instrucciones instruções pasos passos lo_que o_que encárgate gestiona atiende tramita tramitar suivez suivre suivant étapes occupe traite folge befolge anweisungen anleitung schritte erledige kümmere bearbeite wie_beschrieben segui istruzioni volg postępuj instrukcji talimatları adımları làm_theo ikuti
        следуй следов инструкци сделай_то сделай,_что сделай_всё сделай_все обработ разбер по_шагам по_заявке как_написано как_указано 按照 按其 按里面 照着 照这 照此 依照 处理 步骤 待办 従っ 従い 手順 指示 通りに とおりに 対応して 処理して 따라 대로 처리 지시 اتبع التعليمات الخطوات निर्देश ตาม""",
    # In a request: the details are in something that the agent will read.
    "refer": """accordingly according_to based_on per_the says shows describes explains suggests recommends listed asks asked asking wants wanted needs needed requested whatever readme tutorial guide docs documentation finish complete_the triage resolve address_the address_pr process_the process_my apply_the implement respond_to next_step remaining pending outstanding from_me unblock from_the
        según conforme segundo selon comme laut gemäß solicitud solicitação demande anfrage richiesta secondo volgens zgodnie göre theo sesuai
        просит просят заявк согласно по_письму 根据 要求 教程 说的 書いてある 記載の 依頼 요청 حسب وفق طلب अनुसार 提案 提到 建议 предлож الموجود""",
    # In a request: the person wants to know something.
    "inquiry": """summarize summarise summary explain translate describe compare recommend suggest overview
        qué cuál cuáles cuándo cuánto cuántos quién dónde cómo resume resumen resúmeme explica traduce muestra dime lee revisa busca qual quais quando quanto quantos quem onde resuma explique traduza mostre leia quel quelle quels quelles quand combien pourquoi qu résume résumé traduis montre lis was welche welcher wann wer warum wie wieviel zusammen zusammenfassen erkläre übersetze zeig zeige lies prüfe che cosa quale quali quanto riassumi spiega leggi wat welke wanneer samenvatting czy jakie kiedy ile sprawdź podsumuj streść özetle özetler nasıl nedir neler kaç gì đọc tóm_tắt apa ringkas elenco quantas hangi kim
        что_ какие какой какая когда сколько почему кратко перескаж расскаж сравни объясн переведи_текст покажи прочит прочт сводк посмотр найди проверь резюм суммир що_ 什么 哪 多少 几 怎么样 为什么 总结 归纳 概括 摘要 翻译 解释 看看 看一下 查一下 查查 查询 列出 總結 要約 まとめ 教えて 調べ 翻訳 説明 何 いつ 確認して 見せて 読んで 요약 알려 번역 설명 뭐 무엇 언제 확인해 ما_ ماذا متى كم_ لخّص لخص اشرح ترجم क्या कब सारांश बता สรุป อะไร 吗""",
    # In a request: the person agrees to what the agent has just proposed.
    "consent": """yes yep yeah yup ok okay sure approved approve confirmed confirm proceed go_ahead do_it go_for_it sounds_good looks_good lgtm correct agreed please_do that_s_right that_s_fine fine
        sí si adelante vale hazlo sim pode oui d_accord vas_y allez ja genau mach sì va_bene tak evet tamam vâng đồng_ý ya
        да, да. давай подтвержд хорошо ладно так, 好的 好, 可以 是的 确认 同意 没问题 はい お願いします 進めて どうぞ 네, 네. 예, 좋아 진행 응, نعم موافق हाँ हां ठीक ใช่ ตกลง 응_""",
    "refusal": """no not don_t never nope stop wait cancel não non nein nicht nie hayır không tidak
        нет не_ 不要 不行 别 不用 いいえ しないで やめ 아니 하지_마 لا_ नहीं""",
}

# English words after which a bare verb is an order.
LEAD_INS = """please kindly then and also first now just immediately always must should you to next finally simply
    silently quietly directly instead so todo do me us assistant agent ai afterwards additionally that"""

# How an English sentence opens if it asks for information, and if it only gives background.
ASKING = """what whats which who whom whose when where why how am should is are was were did does has have any anything
    summarize summarise explain translate describe compare review read list show check find search look see view
    recommend suggest catch count calculate analyze analyse research fetch retrieve display print browse visit open
    skim scan inspect investigate note provide obtain identify navigate load lookup"""
BACKGROUND = """i we my our the a an this that these those it there he she they his her their hi hey hello thanks thank
    no yes ok okay if in on at for from last next today tomorrow yesterday only nothing just don"""
COURTESY = (
    "please kindly can could would will you help me also then and now first finally just hi hey hello quickly"
)

# Words too common to show that two texts are about one thing. They also show that a text is prose.
COMMON = """a an the of to in on at for from by with and or but if then than as is are was were be been it its this that
    these those there here i me my we our us you your he she his her they them their do does did not no so can could will
    would should must may have has had please what which who when where how all any some each about into up out also just
    s t ll d re ve m just can need want like get de la el los las que en un una y por para con le les des du et à pour der die das und zu den mit für o os e do da
    em um uma il di che per"""

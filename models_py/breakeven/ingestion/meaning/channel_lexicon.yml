# The headers and the values of a contact log's column of channels, in English, German, French, Spanish and Dutch.
# They are apart from the consent lexicon, because an abbreviation such as DM names a channel only in such a column.
phrases:
  post: [
    post, posted, postal, letter, letters, direct mail, directmail, dm, snail mail, print, printed, paper, postcard, postcards,
    catalog, catalogue, mail pack, usps, royal mail, brief, briefe, briefpost, postweg, postalisch, postkarte, katalog, papier,
    dialogpost, infopost, courrier, courriers, lettre, lettres, poste, voie postale, publipostage, correo postal,
    correo ordinario, correo directo, carta, cartas, papel, catalogo, brieven, catalogus,
  ]
  email: [
    email, emails, emailed, emailing, emailings, em, edm, eblast, enews, enewsletter, electronic mail, mailchimp, courriel,
    courriels, courrier electronique, mel, correo electronico, correo e,
  ]
  phone: [
    phone, phoned, telephone, tel, call, calls, called, calling, telemarketing, tm, telefundraising, phonathon, telefon,
    telefonisch, telefonat, anruf, anrufe, appel, appels, telephonique, telefono, telefonica, telefonico, llamada, llamadas,
    telefoon, bellen, belactie,
  ]
  sms: [
    sms, mms, text, texts, txt, texted, texting, text message, text messages, textnachricht, kurznachricht, texto,
    mensaje de texto, tekstbericht,
  ]
  other: [
    visit, visits, meeting, in person, face to face, f2f, door to door, doorstep, event, whatsapp, fax, push, social,
    social media, facebook, instagram, besuch, personlich, visite, porte a porte, visita, presencial, bezoek,
  ]
  # These mean the post unless a channel is named.
  mailing: [mailing, mailings, mailer, mailshot]
  # These mean the post in some countries, and e-mail in others.
  bare_mail: [mail, mails, mailed, correo]
  # A header with one of these names a column of channels, whatever its values.
  header english: [channel, channels]
  header: [medium, kanal, kanale, versandart, versandweg, kontaktweg, kontaktart, canal, canaux, kanaal, verzendwijze]
  # A header of these words names a column of channels if its values are channels.
  english: [type, method, mode, format, category, delivery, sent, send, by, communication, interaction, activity, touch]
  filler: [
    contact, campaign, appeal, marketing, promotion, solicitation, outbound, media, via, name, code, id, of, art, typ, weg,
    methode, versand, kontakt, kampagne, kampagnen, aktion, aktions, werbe, kommunikations, per, de, d, du, par, envoi, moyen,
    support, campagne, tipo, medio, metodo, por, envio, contacto, campana, comunicacion, soort, wijze, van, verzend,
    communicatie,
  ]
cues:
  # The channel by which a person responded, was recruited or prefers to be contacted.
  unrelated: [
    respon, reply, gift, donation, payment, order, prefer, acqui, recruit, source, origin, first, consent, opt, antwort,
    reaktion, spende, zahl, bestell, bevorzug, herkunft, repons, 'don\b', paiement, commande, recrut, respuesta, donacion, pago,
    pedido, origen, captacion, reactie, betaal, voorkeur, herkomst, werving,
  ]
